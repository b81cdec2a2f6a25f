// From files and flags to the one configuration that an agent runs with.
import { DroverError, quote } from "@drover/base";
import { describeProblem, Problems, type Span } from "@drover/hcl";
import { describeWarning } from "@drover/jobspec";
import { complete, overlay, type Problem } from "@drover/model";
import { withAddresses } from "./addresses.js";
import { fileLayer, filesAt } from "./files.js";
import { type AgentFlags, flagLayer, givenFlags } from "./flags.js";
import { spanIn } from "./layer.js";
import { loopbackDevice, type Machine, privateAddress, thisMachine } from "./machine.js";
import { review } from "./review.js";
import { AgentConfig, type WrittenConfig } from "./schema/agent.js";

const LOOPBACK = "127.0.0.1";

export interface ConfigSources {
  /** Files and folders. Later ones win, and flags win over all. */
  readonly paths?: readonly string[] | undefined;
  readonly flags?: AgentFlags | undefined;
  /** Starts from a server and a client in one, on loopback. */
  readonly dev?: boolean | undefined;
  readonly machine?: Machine;
}

export interface LoadedConfig {
  readonly config: AgentConfig;
  /** One line each, to be logged. */
  readonly warnings: readonly string[];
}

/** Throws one "invalid" error, ready to print, with each mistake at its place. */
export function loadAgentConfig({
  paths = [],
  flags = {},
  dev = false,
  machine = thisMachine(),
}: ConfigSources): LoadedConfig {
  const found = paths.map((path) => ({ path, files: filesAt(path) }));
  const Files = found.flatMap(({ files }) => files);
  const mistakes = new Problems();
  const layers = [
    ...Files.map((file) => mistakes.attempt(() => fileLayer(file))),
    ...givenFlags(flags).map(([flag, given]) => mistakes.attempt(() => flagLayer(flag, given))),
  ].filter((layer) => layer !== undefined);
  mistakes.throwIfAny();

  const base: WrittenConfig = { Files, ...(dev && devMode(machine)) };
  const merged = complete(
    AgentConfig,
    layers.reduce((under, { written }) => overlay(AgentConfig, under, written), base),
  );
  const named = { ...merged, NodeName: merged.NodeName || machine.hostname };
  const config = withAddresses(named, privateAddress(machine) ?? (dev ? LOOPBACK : undefined));

  const { problems, warnings } = review(config);
  const show = (findings: Problem[], located: (span: Span, message: string) => string): string[] =>
    findings.map(({ path, message }) => {
      const span = layers.map((layer) => spanIn(layer, path)).findLast((one) => !!one);
      return span ? located(span, message) : message;
    });
  if (problems.length > 0)
    throw new DroverError(
      "invalid",
      show(problems, (span, message) => describeProblem({ span, message })).join("\n\n"),
    );
  const emptyFolders = found.filter(({ files }) => files.length === 0);
  return {
    config,
    warnings: [
      ...emptyFolders.map(({ path }) => `${quote(path)} holds no .hcl or .json files.`),
      ...new Set(layers.flatMap((layer) => layer.warnings)),
      ...show(warnings, describeWarning),
    ],
  };
}

function devMode(machine: Machine): WrittenConfig {
  return {
    DevMode: true,
    BindAddr: LOOPBACK,
    Server: { Enabled: true, BootstrapExpect: 1 },
    // As in Nomad: a developer's disk is often nearly full.
    Client: {
      Enabled: true,
      NetworkInterface: loopbackDevice(machine),
      GCDiskUsageThreshold: 99,
      GCInodeUsageThreshold: 99,
    },
  };
}

// From files and flags to the one configuration that an agent runs with.
import { DroverError, hasCode, quote } from "@drover/base";
import { describeProblem, Problems, type Span } from "@drover/hcl";
import { describeWarning } from "@drover/jobspec";
import { complete, overlay, type Problem } from "@drover/model";
import { withTemplatesFilled } from "./address-templates.js";
import { withAddresses } from "./addresses.js";
import { fileLayer, filesAt } from "./files.js";
import { type AgentFlags, flagLayer, givenFlags } from "./flags.js";
import { spanIn } from "./layer.js";
import { loopbackDevice, type Machine, privateAddress, thisMachine } from "./machine.js";
import { maskSecrets } from "./redaction.js";
import { review } from "./review.js";
import { AgentConfig, type WrittenConfig } from "./schema/agent.js";

const LOOPBACK = "127.0.0.1";

export interface ConfigSources {
  /** Files and folders. Later ones win, and flags win over all. */
  readonly paths?: readonly string[] | undefined;
  readonly flags?: AgentFlags | undefined;
  /** Starts from a server and a client in one, on loopback. */
  readonly dev?: boolean | undefined;
  /** With `dev`: on every interface instead. */
  readonly isOpen?: boolean | undefined;
  readonly machine?: Machine;
}

export interface LoadedConfig {
  readonly config: AgentConfig;
  /** One line each, to be logged. */
  readonly warnings: readonly string[];
}

/** Throws one "invalid" error, ready to print, with each mistake at its place. */
export function loadAgentConfig(sources: ConfigSources): LoadedConfig {
  try {
    return load(sources);
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    throw new DroverError("invalid", maskSecrets(error.message), { hint: error.hint });
  }
}

function load({
  paths = [],
  flags = {},
  dev = false,
  isOpen = false,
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

  const base: WrittenConfig = { Files, ...(dev && devMode(machine, isOpen)) };
  const merged = complete(
    AgentConfig,
    layers.reduce((under, { written }) => overlay(AgentConfig, under, written), base),
  );
  const show = (findings: Problem[], located: (span: Span, message: string) => string): string[] =>
    findings.map(({ path, message }) => {
      const span = layers.map((layer) => spanIn(layer, path)).findLast((one) => !!one);
      return span ? located(span, message) : message;
    });
  const refuse = (problems: Problem[]): void => {
    const lines = show(problems, (span, message) => describeProblem({ span, message }));
    if (lines.length > 0) throw new DroverError("invalid", lines.join("\n\n"));
  };

  const filled = withTemplatesFilled(
    { ...merged, NodeName: merged.NodeName || machine.hostname },
    machine.devices,
  );
  refuse(filled.problems);
  const config = withAddresses(filled.config, privateAddress(machine) ?? (dev ? LOOPBACK : undefined));
  const { problems, warnings } = review(config);
  refuse(problems);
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

function devMode(machine: Machine, isOpen: boolean): WrittenConfig {
  return {
    DevMode: true,
    EnableDebug: !isOpen,
    BindAddr: isOpen ? undefined : LOOPBACK,
    DNS: {},
    Server: { Enabled: true, BootstrapExpect: 1, ServeConsulServices: "auto" },
    // As in Nomad: a developer's disk is often nearly full.
    Client: {
      Enabled: true,
      NetworkInterface: isOpen ? undefined : loopbackDevice(machine),
      GCDiskUsageThreshold: 99,
      GCInodeUsageThreshold: 99,
    },
  };
}

// How an exec task, or a command beside it, comes to run in its sandbox.
import { realpathSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { DroverError, quote } from "@drover/base";
import { driverConfigs, type ExecConfig, type ExecSettings } from "@drover/model";
import { PATHS_INSIDE } from "../../files/layout.js";
import { isWithin, readIfReadable } from "../../host/system-files.js";
import { type RunSpec, TaskConfigError } from "../driver.js";
import { type AccountRules, findAccount } from "../process/account.js";
import type { Invocation } from "../process/entry.js";
import { findCommand } from "../process/find-command.js";
import type { Tools } from "../process/programs.js";
import { type RunProcesses, type Runtime, validConfig } from "../process/runtime.js";
import { capabilitiesOf } from "./capabilities.js";
import { furnish, type Furnishing } from "./furnish.js";
import { building, type Identity, joining, RELAY, terminalsOf } from "./sandbox.js";
import type { Layer } from "./task-root.js";

const DEFAULT_USER = "nobody";
const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";

export interface SandboxSettings extends ExecSettings, AccountRules, Furnishing {}

export interface SandboxTools {
  /** The folder of the launcher kit. */
  readonly kit: string;
  /** Whether the machine can lay one folder over another. */
  readonly canOverlay: () => boolean;
}

export function sandboxRuntime(settings: SandboxSettings, { kit, canOverlay }: SandboxTools): Runtime {
  return {
    async task(spec, runFolder, tools) {
      const config = validConfig(driverConfigs.exec(spec.config));
      const identity = await identityOf(spec, config, settings, tools);
      const { paths, mounts, network } = spec;
      const root = furnish(spec, runFolder, settings, canOverlay());
      const layers = root.layers();
      for (const layer of layers) requireOverlay(layer, canOverlay());
      const workDir = root.locate(identity.workDir);
      if (workDir === undefined || !statSync(workDir).isDirectory())
        throw new DroverError("invalid", `the working directory ${quote(identity.workDir)} does not exist`);
      const folders = [PATHS_INSIDE.local, "/", ...mounts.map(({ taskPath }) => taskPath)];
      const path = [spec.env.PATH, SYSTEM_PATH, spec.hostEnv.PATH].join(":");
      const command = findCommand(config.command, { folders, path, locate: root.locate }, paths);
      if (mounts.some(({ selinuxLabel }) => selinuxLabel !== ""))
        spec.tell("An exec task has no SELinux context of its own, so its volumes are not relabelled.");
      const sandbox = {
        kit,
        layers,
        hasOwnPids: (config.pid_mode || settings.default_pid_mode) !== "host",
        hasOwnIpc: (config.ipc_mode || settings.default_ipc_mode) !== "host",
        networkPath: network.namespace?.path,
        hostname: network.namespace?.hostname ?? "",
        privateVolumes: mounts
          .filter(({ propagation }) => propagation === "private")
          .map(({ hostPath }) => realpathSync(hostPath)),
      };
      return invocationOf(spec, identity, building(sandbox, identity, tools), [command, ...config.args]);
    },
    async command({ argv, hasTerminal, spec }, { anchor }, tools) {
      const identity = await identityOf(spec, validConfig(driverConfigs.exec(spec.config)), settings, tools);
      const launcher = joining(anchor, identity, hasTerminal, tools);
      return { ...invocationOf(spec, identity, launcher, argv), terminals: terminalsOf(anchor, tools) };
    },
    processes: (leader, cgroup) => processesBelow(leader, cgroup.members() ?? []),
  };
}

function requireOverlay({ target, source, additions }: Layer, canOverlay: boolean): void {
  if (source === undefined || additions === undefined) return;
  const isNested = isWithin(source, additions);
  if (canOverlay && !isNested) return;
  const obstacle = isNested
    ? "cannot be made of a folder that holds the agent's data"
    : "this node cannot make";
  throw new DroverError(
    "invalid",
    `adding files or mounts to the host's ${target} needs an overlay mount, which ${obstacle}`,
  );
}

async function identityOf(
  spec: RunSpec,
  config: ExecConfig,
  settings: SandboxSettings,
  tools: Tools,
): Promise<Identity> {
  const workDir = config.work_dir || "/";
  if (!isAbsolute(workDir)) throw new TaskConfigError("work_dir must be an absolute path.");
  const capabilities = capabilitiesOf(config, settings.allow_caps);
  return { account: await findAccount(spec.user || DEFAULT_USER, settings, tools), capabilities, workDir };
}

function invocationOf(
  spec: RunSpec,
  { account, workDir }: Identity,
  launcher: string[],
  argv: readonly string[],
): Invocation {
  // The agent's temporary folder is not there.
  const { TMPDIR: _, ...inherited } = spec.hostEnv;
  const env = { ...inherited, PWD: workDir, ...account.env, ...spec.env };
  return { launcher, relay: RELAY, argv, env, workDir: "/", uid: account.uid, oomScoreAdj: 0 };
}

/** bubblewrap's child is the first process inside. The task is the first child of that, which adopts orphans too. */
function processesBelow(leader: number, members: readonly number[]): RunProcesses | undefined {
  const processes = members.map((pid) => {
    const status = readIfReadable(`/proc/${pid}/status`) ?? "";
    const lastOf = (key: string): number => Number(new RegExp(`^${key}:.*?(\\d+)$`, "m").exec(status)?.[1]);
    return { pid, parent: lastOf("PPid"), pidInside: lastOf("NSpid") };
  });
  const anchor = processes.find(({ parent }) => parent === leader)?.pid;
  const [task] = processes
    .filter(({ parent }) => parent === anchor)
    .sort((a, b) => a.pidInside - b.pidInside);
  return anchor !== undefined && task ? { task: task.pid, anchor } : undefined;
}

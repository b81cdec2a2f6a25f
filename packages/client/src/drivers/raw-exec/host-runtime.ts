// How a raw_exec task, or a command beside it, takes on its user, folder and network.
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { driverConfigs, type RawExecConfig, type RawExecSettings } from "@drover/model";
import { isRoot } from "../../host/processes.js";
import { type RunSpec, TaskConfigError } from "../driver.js";
import {
  type Account,
  type AccountRules,
  agentAccount,
  findAccount,
  isAgentUser,
  refusal,
} from "../process/account.js";
import type { Invocation } from "../process/entry.js";
import { findCommand } from "../process/find-command.js";
import { requireTool, type Tools } from "../process/programs.js";
import { type Runtime, validConfig } from "../process/runtime.js";

type Rules = AccountRules & Pick<RawExecSettings, "denied_envvars">;

export function hostRuntime(rules: Rules): Runtime {
  return {
    async task(spec, _runFolder, tools) {
      const config = validConfig(driverConfigs.raw_exec(spec.config));
      const surroundings = await surroundingsOf(spec, config, rules, tools);
      const { paths, env, hostEnv, network } = spec;
      const path = `${env.PATH ?? ""}:${hostEnv.PATH ?? tools.path}`;
      const search = { folders: [paths.local, paths.task], path, locate: (file: string) => file };
      const argv = [findCommand(config.command, search, paths), ...config.args];
      if (network.dns || network.namespace?.hostname)
        spec.tell(
          "A raw_exec task has the host's name and resolver: its network's dns and hostname do not apply.",
        );
      return { argv, ...surroundings };
    },
    async command({ argv, spec }, _processes, tools) {
      const config = validConfig(driverConfigs.raw_exec(spec.config));
      return { argv, ...(await surroundingsOf(spec, config, rules, tools)) };
    },
    processes: (leader) => ({ task: leader, anchor: leader }),
  };
}

async function surroundingsOf(
  spec: RunSpec,
  config: RawExecConfig,
  rules: Rules,
  tools: Tools,
): Promise<Omit<Invocation, "argv">> {
  const workDir = config.work_dir || spec.paths.task;
  if (!isAbsolute(workDir)) throw new TaskConfigError("work_dir must be an absolute path.");
  if (!statSync(workDir, { throwIfNoEntry: false })?.isDirectory())
    throw new DroverError("invalid", `the working directory ${quote(workDir)} does not exist`);
  const account = await otherAccount(spec.user, rules, tools);
  const { namespace } = spec.network;
  return {
    launcher: [
      ...(namespace ? [requireTool(tools, "nsenter"), `--net=${namespace.path}`, "--"] : []),
      ...(account ? becoming(account, tools) : []),
      "env",
    ],
    relay: ["/usr/bin/nice", "-n", "0"],
    env: without(rules.denied_envvars, { ...spec.hostEnv, PWD: workDir, ...account?.env, ...spec.env }),
    workDir,
    uid: account?.uid,
    oomScoreAdj: config.oom_score_adj,
  };
}

/** Undefined means the agent's own user, to whom the rules apply too. */
async function otherAccount(user: string, rules: Rules, tools: Tools): Promise<Account | undefined> {
  if (user === "" || isAgentUser(user)) return void agentAccount(rules);
  if (!isRoot()) throw refusal(user, "the agent is not running as root");
  return findAccount(user, rules, tools);
}

function becoming({ uid, gid, groups }: Account, tools: Tools): string[] {
  return [
    requireTool(tools, "setpriv"),
    `--reuid=${uid}`,
    `--regid=${gid}`,
    `--groups=${groups.join(",")}`,
    "--",
  ];
}

/** In a pattern, `*` stands for any text. */
function without(patterns: readonly string[], env: Dictionary<string>): Dictionary<string> {
  if (patterns.length === 0) return env;
  const sources = patterns.map((pattern) => pattern.replaceAll(/[^\w*]/g, "\\$&").replaceAll("*", ".*"));
  const denied = new RegExp(`^(${sources.join("|")})$`, "s");
  return Object.fromEntries(Object.entries(env).filter(([name]) => !denied.test(name)));
}

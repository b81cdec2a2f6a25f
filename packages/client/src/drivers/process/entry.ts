// The agent's side of task-entry.sh, whose opening comment describes what passes between the two.
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { type Dictionary, DroverError, quote, systemCode } from "@drover/base";
import { findTool, type Tools } from "./programs.js";

const SCRIPTS = ["task-entry.sh", "task-shim.sh", "task-command.sh"] as const;

/** How a driver has a program run. */
export interface Invocation {
  /** Commands that each run the next, to take on the task's user and namespaces. The last is `env`. */
  readonly launcher: readonly string[];
  /** A command that only runs its arguments, where `launcher` leads. */
  readonly relay: readonly string[];
  readonly argv: readonly string[];
  readonly env: Dictionary<string>;
  /** On the host. */
  readonly workDir: string;
  /** Undefined for the agent's own. */
  readonly uid: number | undefined;
  readonly oomScoreAdj: number;
  /** For a command that would not find a terminal of the host's by its name. */
  readonly terminals?: Terminals;
}

export interface Terminals {
  /** What leads from the host to the command's root. */
  readonly root: string;
  /** A command that runs its arguments such that the terminals they make are in that root. */
  readonly launcher: readonly string[];
}

export interface Installation {
  readonly tools: Tools;
  /** Where the scripts are. */
  readonly folder: string;
}

export interface Entry extends Installation {
  readonly invocation: Invocation;
  /** The files by which it joins its cgroups. */
  readonly entrances: readonly string[];
}

export interface Spawned {
  readonly child: ChildProcess;
  readonly pid: number;
  /** Its fd 3. */
  readonly socket: Socket;
}

/** What a script says on its socket. */
export interface Reports {
  /** The rest of the first line that begins with `word`, if there has been one. */
  heard(word: Word): string | undefined;
  /** Waits for that line, for as long as it may come. */
  told(word: Word): Promise<string | undefined>;
  /** The lines that are no reports. */
  complaint(): string;
}

type Word = "terminal" | "started" | "exited";

/** Copies each by a rename, so that neither an upgrade nor this changes it under a running shell. */
export function installScripts(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of SCRIPTS) {
    const path = join(folder, name);
    writeFileSync(`${path}.new`, readFileSync(new URL(`./${name}`, import.meta.url)));
    renameSync(`${path}.new`, path);
  }
}

/** The launcher, such that the program leads a session of its own where the machine has a tool for that. */
export function inOwnSession({ tools, invocation }: Entry): string[] {
  const setsid = findTool(tools, "setsid");
  return [...(setsid === undefined ? [] : [setsid]), ...invocation.launcher];
}

/** Runs one of the scripts that lead to task-entry.sh. `options.env` is what that script needs besides. */
export async function spawnScript(
  name: (typeof SCRIPTS)[number],
  args: readonly string[],
  { tools, folder, invocation, entrances }: Entry,
  options: SpawnOptions,
): Promise<Spawned> {
  const words = wordsOf(invocation);
  const env = {
    ...Object.fromEntries(words.map((word, i) => [`W${i}`, word])),
    WORDS: words.map((_, i) => `"\${W${i}}"`).join(" "),
    PATH: tools.path,
    ENTRY: join(folder, "task-entry.sh"),
    ENV_SPLITS: tools.envSplits ? "1" : "",
    WORK_DIR: invocation.workDir,
    JOIN: entrances.join("\n"),
    OOM_SCORE: String(invocation.oomScoreAdj),
    OWNER: invocation.uid?.toString(),
    ...options.env,
  };
  try {
    const child = spawn("/bin/sh", [join(folder, name), ...args], { ...options, env, detached: true });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    // An error on the socket shows as its end.
    return { child, pid: child.pid, socket: (child.stdio[3] as Socket).on("error", () => {}) };
  } catch (error) {
    if (systemCode(error) !== "E2BIG") throw error;
    throw new DroverError("invalid", "the arguments and environment are larger than the system allows");
  }
}

export function listenTo(socket: Socket): Reports {
  let said = "";
  socket.setEncoding("utf8").on("data", (text: string) => (said += text));
  const heard = (word: Word): string | undefined => new RegExp(`^${word} (.*)\n`, "m").exec(said)?.[1];
  return {
    heard,
    told: (word) =>
      new Promise((resolve) => {
        const look = (): void => {
          if ((heard(word) ?? heard("exited")) !== undefined || socket.destroyed) resolve(heard(word));
        };
        socket.on("data", look).on("close", look);
        look();
      }),
    complaint: () => said.replaceAll(/^(terminal|exited) .*\n/gm, "").trim() || "its parent ended",
  };
}

/** The operands of `env`. */
function wordsOf({ env, argv, relay }: Invocation): string[] {
  const pairs = Object.entries(env).map(([name, value]) => {
    if (/^$|[=\0]/.test(name)) throw new DroverError("invalid", `${quote(name)} cannot name a variable`);
    if (value.includes("\0")) throw new DroverError("invalid", `variable ${quote(name)} holds a NUL byte`);
    return `${name}=${value}`;
  });
  if (argv.some((arg) => arg.includes("\0")))
    throw new DroverError("invalid", "an argument holds a NUL byte");
  // `env` would take a command with "=" in its path for one more variable.
  return [...pairs, ...(argv[0]?.includes("=") ? relay : []), ...argv];
}

// The signed tokens that say which task is which, and how a task is given them.
import { constants } from "node:os";
import { posix } from "node:path";
import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  duration,
  type Infer,
  oneOf,
  type Problem,
  string,
  strings,
} from "../schema/index.js";

export const DEFAULT_IDENTITY = "default";
/** That of tokens which are meant for the cluster's own API. */
export const OWN_AUDIENCE = "nomadproject.io";

export function namesDefaultIdentity(name: unknown): boolean {
  return !name || name === DEFAULT_IDENTITY;
}

const warning = (key: string, message: string): Problem => ({ path: [key], message, isWarning: true });

export const Identity = block("identity", {
  Name: string().default(DEFAULT_IDENTITY).spelledAs(""),
  Audience: strings()
    .hcl("aud")
    .zeroMeansUnset()
    .default((context) =>
      namesDefaultIdentity(context.enclosing("identity")["Name"]) ? [OWN_AUDIENCE] : [],
    ),
  /** What is done to the task when its token is renewed. */
  ChangeMode: oneOf("noop", "restart", "signal"),
  ChangeSignal: string(),
  Env: bool(),
  File: bool(),
  /** From the task's folder. */
  Filepath: string(),
  ServiceName: string().ignored().because("This is a task's identity."),
  /** With 0 its tokens never expire. */
  TTL: duration(),
}).check(
  function* isWellNamed({ Name, Audience }) {
    if (!/^[\w-]{1,128}$/.test(Name))
      yield about("Name", `invalid name ${quote(Name)}: use up to 128 letters, digits, "-" and "_".`);
    if (Audience.includes("")) yield about("Audience", "an empty string is an invalid audience.");
  },
  function* knowsItsSignal({ ChangeMode, ChangeSignal }) {
    if (ChangeSignal === "") {
      if (ChangeMode === "signal")
        yield about("ChangeMode", 'change_signal must be specified when using change_mode="signal".');
    } else if (ChangeMode !== "signal")
      yield about(
        "ChangeSignal",
        `can only use change_signal=${quote(ChangeSignal)} with change_mode="signal".`,
      );
    else if (!Object.hasOwn(constants.signals, ChangeSignal.toUpperCase()))
      yield about("ChangeSignal", `change_signal ${quote(ChangeSignal)} is not a signal.`);
  },
  function* namesAFile({ File, Filepath }) {
    if (Filepath === "") return;
    if (!File) yield about("Filepath", "file parameter must be true in order to specify filepath.");
    else if (!isTaskFile(Filepath))
      yield about(
        "Filepath",
        `filepath must name a file in the task's folder or alloc/; ${quote(Filepath)} does not.`,
      );
  },
  function* leavesTheDefaultAlone({ Name, Audience, TTL }) {
    if (Name !== DEFAULT_IDENTITY) return;
    if (TTL > 0) yield about("TTL", "ttl for default identity not yet supported: give the identity a name.");
    if (Audience.join() !== OWN_AUDIENCE)
      yield warning("Audience", `aud has no effect on the default identity, which is for ${OWN_AUDIENCE}.`);
  },
  function* isSafe({ Name, Audience, TTL, Env, ChangeMode }) {
    if (Name === DEFAULT_IDENTITY) return;
    if (Audience.length === 0) yield warning("Audience", "identities without an audience are insecure.");
    if (Audience.length > 1)
      yield warning(
        "Audience",
        "while multiple audiences is allowed, it is more secure to use 1 audience per identity.",
      );
    if (TTL === 0) yield warning("TTL", "identities without an expiration are insecure.");
    else if (Env && ChangeMode !== "restart")
      yield warning(
        "Env",
        'using env=true without change_mode="restart" may result in task not getting updated identity.',
      );
  },
);
export type Identity = Infer<typeof Identity>;

interface Identified {
  readonly Identity: Identity;
  readonly Identities: readonly Identity[];
}

/** Whether the task itself is given the token. */
export function isExposed({ Env, File }: Identity): boolean {
  return Env || File;
}

/**
 * Those that a node can have signed for a task. Servers sign no other, so this also says which allocations
 * may hold a token, and keep its key in use.
 */
export function signableIdentities(task: Identified): readonly Identity[] {
  return isExposed(task.Identity) ? [task.Identity, ...task.Identities] : task.Identities;
}

export function audienceOf({ Name, Audience }: Pick<Identity, "Name" | "Audience">): readonly string[] {
  return Name === DEFAULT_IDENTITY ? [OWN_AUDIENCE] : Audience;
}

export function tokenVariableOf({ Name }: Identity): string {
  return Name === DEFAULT_IDENTITY ? "NOMAD_TOKEN" : `NOMAD_TOKEN_${Name}`;
}

/** From the task's folder. */
export function tokenFileOf({ Name, Filepath }: Identity): string {
  return Filepath || (Name === DEFAULT_IDENTITY ? "secrets/nomad_token" : `secrets/nomad_${Name}.jwt`);
}

function isTaskFile(path: string): boolean {
  const [top = "", ...steps] = posix.join("\0", path).split("/");
  const isName = (step: string): boolean => step !== "" && Buffer.byteLength(step) < 256;
  return !path.includes("\0") && ["\0", "alloc"].includes(top) && steps.length > 0 && steps.every(isName);
}

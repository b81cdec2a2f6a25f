// Running a task as another user.
import { userInfo } from "node:os";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { outputOf, type Tools } from "./programs.js";

export interface Account {
  readonly uid: string;
  readonly env: Dictionary<string>;
  /** A command that becomes this user and runs its arguments. */
  readonly launcher: readonly string[];
}

/** Takes a name or a uid. Undefined means the agent's own user. */
export async function findAccount(user: string, tools: Tools): Promise<Account | undefined> {
  if (user === "" || isAgentUser(user)) return undefined;
  const refuse = (reason: string): Error =>
    new DroverError("invalid", `cannot run as user ${quote(user)}: ${reason}`);
  if (process.getuid?.() !== 0) throw refuse("the agent is not running as root");
  if (tools.setpriv === undefined) throw refuse("setpriv, from util-linux, is not installed");
  const entry = await outputOf("getent", ["passwd", "--", user], { PATH: tools.path });
  const [name = "", , uid, gid, , home = ""] = entry?.split(":") ?? [];
  if (uid === undefined) throw refuse("there is no such user on this node");
  return {
    uid,
    env: { USER: name, LOGNAME: name, HOME: home },
    launcher: [tools.setpriv, `--reuid=${uid}`, `--regid=${gid}`, "--init-groups", "--"],
  };
}

function isAgentUser(user: string): boolean {
  try {
    return user === String(process.getuid?.()) || user === userInfo().username;
  } catch {
    // The agent's uid has no name, as is common in containers.
    return false;
  }
}

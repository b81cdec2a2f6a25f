// The user that a task runs as, and whether it may.
import { userInfo } from "node:os";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { parseIdRanges } from "@drover/model";
import { outputOf, type Tools } from "./programs.js";

export interface Account {
  readonly uid: number;
  readonly gid: number;
  /** With `gid` among them. */
  readonly groups: readonly number[];
  readonly env: Dictionary<string>;
}

export interface AccountRules {
  /** As in "0,10-15". */
  readonly denied_host_uids: string;
  readonly denied_host_gids: string;
  /** Throws if the client's options deny a user of that name. */
  readonly checkUser?: (name: string) => void;
}

/** Takes a name or a uid. */
export async function findAccount(user: string, rules: AccountRules, tools: Tools): Promise<Account> {
  const env = { PATH: tools.path };
  const [entry, groups] = await Promise.all([
    outputOf("getent", ["passwd", "--", user], env),
    outputOf("id", ["-G", "--", user], env),
  ]);
  const [name = "", , uid, gid, , home = ""] = entry?.split(":") ?? [];
  if (uid === undefined || groups === undefined) throw refusal(user, "there is no such user on this node");
  // It may have been given by its number.
  rules.checkUser?.(name);
  return permitted(rules, {
    uid: Number(uid),
    gid: Number(gid),
    groups: [...new Set([gid, ...groups.trim().split(" ")].map(Number))],
    env: { USER: name, LOGNAME: name, HOME: home },
  });
}

export function agentAccount(rules: AccountRules): Account {
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
  return permitted(rules, { uid, gid, groups: [gid, ...(process.getgroups?.() ?? [])], env: {} });
}

export function isAgentUser(user: string): boolean {
  try {
    return user === String(process.getuid?.()) || user === userInfo().username;
  } catch {
    // The agent's uid has no name, as is common in containers.
    return false;
  }
}

export function refusal(user: string, reason: string): DroverError {
  return new DroverError("invalid", `cannot run as user ${quote(user)}: ${reason}`);
}

function permitted(rules: AccountRules, account: Account): Account {
  for (const [kind, ids, denied] of [
    ["uid", [account.uid], rules.denied_host_uids],
    ["gid", account.groups, rules.denied_host_gids],
  ] as const) {
    const ranges = parseIdRanges(denied) ?? [];
    const id = ids.find((one) => ranges.some(([first, last]) => first <= one && one <= last));
    if (id !== undefined)
      throw new DroverError("invalid", `running as ${kind} ${id} is disallowed by denied_host_${kind}s`);
  }
  return account;
}

import { text } from "node:stream/consumers";
import { type Dictionary, quote } from "@drover/base";
import type { Owner } from "../files/tree.js";
import { outputOfTool } from "./tool.js";

/** Takes a name, a uid or `uid:gid`. Numbers need no account on the node, since they may be an image's. */
export async function findOwner(
  user: string,
  env: Dictionary<string>,
  signal: AbortSignal,
): Promise<Owner | undefined> {
  if (user === "") return undefined;
  const lookUp = async (table: "passwd" | "group", key: string): Promise<string[]> => {
    const entry = await text(outputOfTool(["getent", table, "--", key], { PATH: env.PATH }, signal)).catch(
      () => "",
    );
    signal.throwIfAborted();
    if (entry !== "") return entry.split(":").slice(2);
    if (/^\d{1,9}$/.test(key)) return [key, key];
    throw new Error(
      `Cannot chown to ${quote(user)}: this node has no such ${table === "group" ? "group" : "user"}.`,
    );
  };
  const [name = "", group] = user.split(":");
  const [uid, ownGid] = await lookUp("passwd", name);
  const [gid] = group ? await lookUp("group", group) : [ownGid];
  return { uid: Number(uid), gid: Number(gid) };
}

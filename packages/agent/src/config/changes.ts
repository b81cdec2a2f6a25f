import { isDeepStrictEqual } from "node:util";
import type { Block } from "@drover/model";
import { AgentConfig } from "./schema/agent.js";

type Settings = Readonly<Record<string, unknown>>;

/** The settings that differ, as in `server.encrypt`. Only their names, since a value may be a secret. */
export function changedSettings(before: AgentConfig, after: AgentConfig): string[] {
  return changesIn(AgentConfig, before, after);
}

function changesIn({ stored }: Block, before: Settings, after: Settings): string[] {
  return stored.flatMap(({ key, hclName, shape }) => {
    const [was, is] = [before[key], after[key]];
    if (hclName === false || isDeepStrictEqual(was, is)) return [];
    if (shape.kind !== "one" || !was || !is) return [hclName];
    return changesIn(shape.block, was as Settings, is as Settings).map((name) => `${hclName}.${name}`);
  });
}

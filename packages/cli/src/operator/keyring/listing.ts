import type { DataKey } from "@drover/sdk";
import { type Detail, localTime, shortId } from "../../terminal/format.js";
import { tableOf } from "../../terminal/layout.js";

export function keyTable(keys: readonly DataKey[], detail: Detail): string[] {
  return tableOf(keys, [
    ["Key", ({ KeyID }) => shortId(KeyID, detail)],
    ["State", ({ State }) => State],
    ["Create Time", ({ CreateTime }) => localTime(CreateTime)],
    ["Publish Time", ({ PublishTime }) => (PublishTime ? localTime(PublishTime) : "")],
  ]);
}

import type { InputOf, KeyView, ResultOf } from "@drover/api";
import { DroverError, unixNanos } from "@drover/base";
import { activeKey, isInUse, type Tables } from "@drover/fsm";
import type { DataKey } from "@drover/model";
import type { ReadHandlers, Under } from "../operations/reading.js";
import type { WriteContext, Written } from "../operations/writing.js";

export const keyringReads: ReadHandlers<Under<"keyring">> = {
  "keyring.list": (tables) => Array.from(tables.dataKeys.scan(), (key) => keyView(tables, key)),
};

export const keyringWrites = {
  async "keyring.rotate"(
    { commit, keyring, state }: WriteContext,
    { params }: InputOf<"keyring.rotate">,
  ): Promise<Written<ResultOf<"keyring.rotate">>> {
    const { full: Full, publish_time: publishTime } = params;
    if (Full && publishTime > 0)
      throw new DroverError("invalid", "keyring cannot be prepublished and full rotated at the same time");
    await keyring.load();
    const Key = await keyring.newWholeKey(activeKey(state.tables));
    const { index, result } = await (publishTime > 0
      ? commit("keyring.prepublish", { Key, PublishTime: unixNanos(publishTime) })
      : commit("keyring.rotate", { Key, Full }));
    return { index, result: { Key: keyView(state.tables, result), Index: index } };
  },

  async "keyring.remove"(
    { commit }: WriteContext,
    { params }: InputOf<"keyring.remove">,
  ): Promise<Written<ResultOf<"keyring.remove">>> {
    const { index } = await commit("keyring.remove", { KeyID: params.id, Force: params.force });
    return { index, result: { Index: index } };
  },
};

function keyView(tables: Tables, key: DataKey): KeyView {
  const { KeyID, Algorithm, CreateTime, CreateIndex, ModifyIndex, PublishTime = unixNanos(0) } = key;
  return { KeyID, Algorithm, State: stateOf(tables, key), CreateTime, PublishTime, CreateIndex, ModifyIndex };
}

function stateOf(tables: Tables, key: DataKey): KeyView["State"] {
  if (key.RetireTime === null) return key.IsPrepublished ? "prepublished" : "active";
  return key.Rekey && isInUse(tables, key) ? "rekeying" : "inactive";
}

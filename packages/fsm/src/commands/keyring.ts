// Data keys. Commands only move wrapped keys and ciphertext about: none can decrypt.
import { DroverError, quote, type UnixNanos } from "@drover/base";
import {
  type Allocation,
  type DataKey,
  groupOf,
  isClientTerminal,
  signableIdentities,
  type SigningKey,
  variableKey,
  type VariableRef,
  type WrappedKey,
} from "@drover/model";
import { versionOf } from "../jobs.js";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";

type NewKey = WrappedKey & Pick<DataKey, "Signing">;

interface Rotation {
  readonly Key: NewKey;
  /** Whether every variable is to be encrypted again. */
  readonly Full: boolean;
}

interface Prepublication {
  readonly Key: NewKey;
  readonly PublishTime: UnixNanos;
}

interface KeyRef {
  readonly KeyID: string;
}

export interface Reencrypted extends VariableRef {
  /** Of the variable that was decrypted. */
  readonly ModifyIndex: number;
  readonly Data: Uint8Array;
}

interface Rekeying extends KeyRef {
  readonly Variables: readonly Reencrypted[];
}

export const keyringCommands = {
  "keyring.rotate"(tx: Transaction, { Key, Full }: Rotation): DataKey {
    retire(tx, Full);
    return add(tx, Key);
  },

  "keyring.prepublish"(tx: Transaction, { Key, PublishTime }: Prepublication): DataKey {
    // Where there are keys, one is active.
    if (!activeKey(tx)) throw new DroverError("unavailable", "The keyring has no key yet.");
    return add(tx, { PublishTime, IsPrepublished: true, ...Key });
  },

  "keyring.activate"(tx: Transaction, { KeyID }: KeyRef): null {
    const key = tx.dataKeys.get(KeyID);
    if (!key?.IsPrepublished) return null;
    retire(tx, false);
    tx.dataKeys.put({ ...key, IsPrepublished: false, ModifyIndex: tx.index });
    return null;
  },

  /** A signing key is never replaced: it may have signed already. */
  "keyring.equip"(tx: Transaction, { KeyID, Signing }: KeyRef & { readonly Signing: SigningKey }): null {
    const key = tx.dataKeys.get(KeyID);
    if (key && !key.Signing) tx.dataKeys.put({ ...key, Signing, ModifyIndex: tx.index });
    return null;
  },

  /** To users nothing changes, so `ModifyIndex` stays. A variable that has been written since is skipped. */
  "keyring.rekey"(tx: Transaction, { KeyID, Variables }: Rekeying): null {
    if (activeKey(tx)?.KeyID !== KeyID) return null;
    for (const { ModifyIndex, Data, ...ref } of Variables) {
      const variable = tx.variables.get(variableKey(ref));
      if (variable?.ModifyIndex === ModifyIndex)
        tx.variables.put({ ...variable, Encrypted: { KeyID, Data } });
    }
    return null;
  },

  /** `Force` gives up the tokens that it signed, which can be had again. Variables cannot. */
  "keyring.remove"(tx: Transaction, { KeyID, Force }: KeyRef & { readonly Force?: boolean }): null {
    const key = tx.dataKeys.get(KeyID);
    if (!key) throw new DroverError("not-found", `root key not found: ${quote(KeyID)}`);
    if (key === activeKey(tx))
      throw new DroverError("conflict", "active root key cannot be deleted - call rotate first");
    if (isInUse(tx, key))
      throw new DroverError("conflict", "root key in use, cannot delete", {
        hint: "It still encrypts variables, or the secrets of tokens or volumes. A rotation with -full moves them to a new key.",
      });
    const holder = Force ? undefined : tokenHolder(tx, key);
    if (holder)
      throw new DroverError("conflict", "root key in use, cannot delete", {
        hint: `The allocation ${holder.ID} may hold a token that it signed. With -force, such tokens stop working.`,
      });
    tx.dataKeys.delete(key);
    return null;
  },
};

function add(tx: Transaction, fresh: NewKey & Partial<DataKey>): DataKey {
  const indexes = { CreateIndex: tx.index, ModifyIndex: tx.index };
  const key = { CreateTime: tx.now, RetireTime: null, Rekey: false, ...indexes, ...fresh };
  tx.dataKeys.put(key);
  return key;
}

function retire(tx: Transaction, Rekey: boolean): void {
  for (const old of Array.from(tx.dataKeys.scan())) {
    if (old.IsPrepublished || (old.RetireTime !== null && !Rekey)) continue;
    tx.dataKeys.put({ ...old, RetireTime: old.RetireTime ?? tx.now, Rekey, ModifyIndex: tx.index });
  }
}

/** Undefined only until the first leader has made one. */
export function activeKey(tables: Tables): DataKey | undefined {
  return tables.dataKeys.by("state", "active").find(({ IsPrepublished }) => !IsPrepublished);
}

/**
 * An allocation that may hold a token of a retired key. Signing leaves no record, so that is any with an identity
 * which is older than the retirement and has not ended. It walks the table: ask only to remove a key.
 */
export function tokenHolder(tables: Tables, { RetireTime, Signing }: DataKey): Allocation | undefined {
  if (RetireTime === null || !Signing) return undefined;
  for (const allocation of tables.allocations.scan()) {
    if (allocation.CreateTime > RetireTime || isClientTerminal(allocation)) continue;
    const group = groupOf(versionOf(tables, allocation), allocation.TaskGroup);
    if (group?.Tasks.some((task) => signableIdentities(task).length > 0)) return allocation;
  }
  return undefined;
}

export function isInUse(tables: Tables, { KeyID }: DataKey): boolean {
  const { variables, aclTokens, csiVolumes } = tables;
  return variables.count("key", KeyID) + aclTokens.count("key", KeyID) + csiVolumes.count("key", KeyID) > 0;
}

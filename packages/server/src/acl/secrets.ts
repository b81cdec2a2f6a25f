// A secret is hashed and sealed before it is proposed. An answer opens the one in the command's result, which after
// a retry is that of the attempt that took effect.
import type { TokenView } from "@drover/api";
import { DroverError, hasCode, present } from "@drover/base";
import { activeKey, type Credential, type Tables } from "@drover/fsm";
import { type AclToken, type DataKey, hashOfSecret, type SealedSecret } from "@drover/model";
import type { ServerContext } from "../context.js";
import type { Keyring } from "../keyring/keyring.js";
import type { Term } from "../leadership/commit.js";
import type { Written } from "../operations/writing.js";
import { tokenStub } from "./views.js";

const MOST_TOKENS_PER_ENTRY = 500;

export async function newCredential(
  context: ServerContext,
  secret = context.random.uuid(),
): Promise<Credential> {
  const SecretHash = hashOfSecret(secret);
  return { SecretHash, Sealed: await sealSecret(context, SecretHash, secret) };
}

export async function sealSecret(
  { keyring, state }: ServerContext,
  hash: string,
  secret: string,
): Promise<SealedSecret> {
  await keyring.load();
  keyring.root();
  const key = activeKey(state.tables);
  // With a root key, the first data key is one commit away, and the write is retried by then.
  if (!key) throw new DroverError("unavailable", "The keyring has no key yet.");
  return sealed(keyring, key, hash, secret);
}

/** Empty if its data key is gone. Throws "unreadable" if this server lacks the root key. */
export function secretOf(keyring: Keyring, tables: Tables, { SecretHash, Sealed }: Credential): string {
  const key = tables.dataKeys.peek(Sealed.KeyID);
  if (!key) return "";
  const plain = keyring.unseal(key, subjectOf(SecretHash), Sealed.Data);
  if (plain) return Buffer.from(plain).toString();
  throw new DroverError("unreadable", `A token's secret cannot be decrypted with the data key ${key.KeyID}.`);
}

/** The write is decided by now, so a secret that cannot be read must not turn its answer into an error. */
export async function withSecret(
  { keyring, state }: ServerContext,
  { index, result: token }: Written<AclToken>,
): Promise<Written<TokenView>> {
  await keyring.load();
  const { tables } = state;
  let SecretID = "";
  try {
    // It may have been moved to another key since.
    SecretID = secretOf(keyring, tables, tables.aclTokens.get(token.AccessorID) ?? token);
  } catch (error) {
    if (!hasCode(error, "unreadable")) throw error;
  }
  return { index, result: { SecretID, ...tokenStub(tables, token) } };
}

/** Moves the secrets that `old` seals to the active key, one entry at a time. */
export async function resealTokens({ state, keyring, commit }: Term, old: DataKey): Promise<void> {
  const waiting = state.tables.aclTokens.by("key", old.KeyID);
  while (waiting.length > 0) {
    const { tables } = state;
    // Once the last of them has been deleted, the key can be too.
    if (!tables.dataKeys.peek(old.KeyID)) return;
    const key = present(activeKey(tables), "a retired key has a successor");
    const Tokens = waiting.splice(-MOST_TOKENS_PER_ENTRY).map((token) => ({
      AccessorID: token.AccessorID,
      Data: sealed(keyring, key, token.SecretHash, secretOf(keyring, tables, token)).Data,
    }));
    await commit("aclToken.reseal", { KeyID: key.KeyID, Tokens });
  }
}

function sealed(keyring: Keyring, key: DataKey, hash: string, secret: string): SealedSecret {
  return { KeyID: key.KeyID, Data: keyring.seal(key, subjectOf(hash), Buffer.from(secret)) };
}

function subjectOf(hash: string): string {
  return `token ${hash}`;
}

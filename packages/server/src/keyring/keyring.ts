// Encrypts and decrypts variables' items, and signs tokens. Keys in the clear exist only here, in memory.
import { createPrivateKey, type KeyObject } from "node:crypto";
import { type Dictionary, DroverError, pack, quote, type Random, unpack } from "@drover/base";
import type { Tables } from "@drover/fsm";
import {
  type DataKey,
  rootKeyFile,
  type SigningKey,
  type StoredVariable,
  variableKey,
  type VariableRef,
  type WrappedKey,
} from "@drover/model";
import type { Raft } from "@drover/raft";
import { seal, unseal } from "./cipher.js";
import { type Rsa, systemRsa } from "./rsa.js";
import { newDataKey, type RootKey, unwrap } from "./wrapping.js";

type Keystore = Pick<Raft<unknown>, "status" | "rootKey">;

/** No variable's subject is like it. */
const SIGNING_SUBJECT = "signing-key";

export class Keyring {
  readonly #keystore: Keystore;
  readonly #random: Random;
  readonly #rsa: Rsa;
  readonly #rootKeys = new Map<string, Uint8Array>();
  readonly #unwrapped = new WeakMap<WrappedKey, Uint8Array>();
  readonly #privateKeys = new WeakMap<SigningKey, KeyObject>();

  constructor(keystore: Keystore, random: Random, rsa = systemRsa()) {
    this.#rsa = rsa;
    this.#keystore = keystore;
    this.#random = random;
  }

  /**
   * Reads the cluster's root key, so that the rest can be synchronous. A missing one fails only what
   * needs it, and is looked for again next time.
   */
  async load(): Promise<void> {
    const { clusterId } = this.#keystore.status;
    if (!clusterId || this.#rootKeys.has(clusterId)) return;
    const bytes = await this.#keystore.rootKey(clusterId);
    if (bytes) this.#rootKeys.set(clusterId, bytes);
  }

  /** `active` proves the root key: a key wrapped under a wrong one would be of no use to other servers. */
  newKey(active: DataKey | undefined): WrappedKey {
    if (active) this.#secretOf(active);
    return newDataKey(this.root(), this.#random);
  }

  /** As `newKey`, but able to sign. That takes some tenths of a second. */
  async newWholeKey(active: DataKey | undefined): Promise<WrappedKey & Pick<DataKey, "Signing">> {
    const key = this.newKey(active);
    return { Signing: await this.newSigningKey(key), ...key };
  }

  async newSigningKey(key: WrappedKey): Promise<SigningKey> {
    const secret = this.#secretOf(key);
    const privateKey = await this.#rsa.generate();
    const { n = "", e = "" } = privateKey.export({ format: "jwk" });
    const der = privateKey.export({ format: "der", type: "pkcs8" });
    return { Public: { n, e }, Wrapped: seal(secret, SIGNING_SUBJECT, der, this.#random) };
  }

  sign(key: DataKey, signing: SigningKey, data: Uint8Array): Promise<Uint8Array> {
    let privateKey = this.#privateKeys.get(signing);
    if (!privateKey) {
      const der = unseal(this.#secretOf(key), SIGNING_SUBJECT, signing.Wrapped);
      if (!der) throw new DroverError("unreadable", `The signing key ${key.KeyID} cannot be decrypted.`);
      privateKey = createPrivateKey({ key: Buffer.from(der), format: "der", type: "pkcs8" });
      this.#privateKeys.set(signing, privateKey);
    }
    return this.#rsa.sign(privateKey, data);
  }

  /** Throws "unreadable" if it has not been loaded. */
  root(clusterId = this.#keystore.status.clusterId): RootKey {
    const bytes = this.#rootKeys.get(clusterId);
    if (bytes) return { clusterId, bytes };
    throw new DroverError(
      "unreadable",
      `The root key that protects variables is missing or damaged: ${rootKeyFile(clusterId)}.`,
      {
        hint: "Copy that file to this server from another, or from a backup.",
      },
    );
  }

  encrypt(key: DataKey, ref: VariableRef, items: Dictionary<string>): Uint8Array {
    // As pairs: msgpackr would compile a reader for each set of keys that users chose.
    return seal(this.#secretOf(key), variableKey(ref), pack(Object.entries(items)), this.#random);
  }

  decrypt(tables: Tables, variable: StoredVariable): Dictionary<string> {
    const { Encrypted, Path } = variable;
    if (!Encrypted) return {};
    const key = tables.dataKeys.peek(Encrypted.KeyID);
    const plain = key && unseal(this.#secretOf(key), variableKey(variable), Encrypted.Data);
    if (!plain)
      throw new DroverError(
        "unreadable",
        `The variable ${quote(Path)} cannot be decrypted with the data key ${Encrypted.KeyID}.`,
      );
    return Object.fromEntries(unpack(plain) as [string, string][]);
  }

  /** For a secret other than a variable. `subject` says whose it is, and has no null character, as theirs do. */
  seal(key: DataKey, subject: string, plain: Uint8Array): Uint8Array {
    return seal(this.#secretOf(key), subject, plain, this.#random);
  }

  unseal(key: DataKey, subject: string, sealed: Uint8Array): Uint8Array | undefined {
    return unseal(this.#secretOf(key), subject, sealed);
  }

  #secretOf(key: WrappedKey): Uint8Array {
    const known = this.#unwrapped.get(key);
    if (known) return known;
    const secret = unwrap(key, this.root(key.ClusterID).bytes);
    this.#unwrapped.set(key, secret);
    return secret;
  }
}

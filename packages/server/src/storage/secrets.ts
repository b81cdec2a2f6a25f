// A volume's secrets and mount flags are sealed before they are proposed, and opened only on their way to a plugin.
import { DroverError, hasCode, present, quote } from "@drover/base";
import { activeKey } from "@drover/fsm";
import {
  type CsiVolume,
  type CsiVolumeSpec,
  type DataKey,
  isEqual,
  isZero,
  keyOfVolume,
  REDACTED,
  type VolumeSecrets,
} from "@drover/model";
import type { ServerContext } from "../context.js";
import type { Term } from "../leadership/commit.js";

type Named = Pick<CsiVolume, "Namespace" | "ID">;

export async function sealSecrets(
  { keyring, state }: ServerContext,
  volume: Named,
  secrets: VolumeSecrets,
): Promise<CsiVolume["Sealed"]> {
  if (isZero(secrets.Secrets) && isZero(secrets.MountFlags)) return null;
  await keyring.load();
  keyring.root();
  const key = activeKey(state.tables);
  if (!key) throw new DroverError("unavailable", "The keyring has no key yet.");
  return {
    KeyID: key.KeyID,
    Data: keyring.seal(key, subjectOf(volume), Buffer.from(JSON.stringify(secrets))),
  };
}

/** Throws "unreadable" if this server lacks the root key. */
export async function secretsOf(context: ServerContext, volume: CsiVolume): Promise<VolumeSecrets> {
  if (!volume.Sealed) return { Secrets: {}, MountFlags: [] };
  const key = context.state.tables.dataKeys.peek(volume.Sealed.KeyID);
  await context.keyring.load();
  return JSON.parse(Buffer.from(unsealed(context, key, volume)).toString()) as VolumeSecrets;
}

/** Puts back what a read hides, so that a volume which was read can be changed and sent back. */
export async function withKeptSecrets(context: ServerContext, spec: CsiVolumeSpec): Promise<CsiVolumeSpec> {
  const { Secrets, MountOptions: options } = spec;
  const known = context.state.tables.csiVolumes.peek(keyOfVolume(spec));
  const areFlagsHidden = options !== null && isEqual(options.MountFlags, [REDACTED]);
  if (areFlagsHidden && !known)
    throw new DroverError("invalid", `mount_flags reads ${REDACTED}. Give the flags themselves.`);
  if (!known || !(areFlagsHidden || isZero(Secrets))) return spec;
  const kept = await secretsOf(context, known).catch((error: unknown): VolumeSecrets => {
    // The flags may be all that was sealed, and giving them again is the cure.
    if (hasCode(error, "unreadable") && !areFlagsHidden && options?.MountFlags.length)
      return { Secrets, MountFlags: [] };
    throw error;
  });
  return {
    ...spec,
    Secrets: isZero(Secrets) ? kept.Secrets : Secrets,
    MountOptions: areFlagsHidden ? { ...options, MountFlags: kept.MountFlags } : options,
  };
}

const ENOUGH_BYTES_PER_ENTRY = 256 << 10;

/** Moves the secrets that `old` seals to the active key, one entry at a time. */
export async function resealVolumes(term: Term, old: DataKey): Promise<void> {
  const { state, keyring, commit } = term;
  const waiting = state.tables.csiVolumes.by("key", old.KeyID);
  while (waiting.length > 0) {
    const key = present(activeKey(state.tables), "a retired key has a successor");
    const Volumes = [];
    for (let bytes = 0; bytes < ENOUGH_BYTES_PER_ENTRY && waiting.length > 0;) {
      const volume = waiting.pop() as CsiVolume;
      const Data = keyring.seal(key, subjectOf(volume), unsealed(term, old, volume));
      Volumes.push({
        Namespace: volume.Namespace,
        VolumeID: volume.ID,
        ModifyIndex: volume.ModifyIndex,
        Data,
      });
      bytes += Data.length;
    }
    await commit("csiVolume.reseal", { KeyID: key.KeyID, Volumes });
  }
}

function unsealed({ keyring }: ServerContext, key: DataKey | undefined, volume: CsiVolume): Uint8Array {
  const plain = key && volume.Sealed && keyring.unseal(key, subjectOf(volume), volume.Sealed.Data);
  if (plain) return plain;
  throw new DroverError(
    "unreadable",
    `The secrets of the volume ${quote(volume.ID)} cannot be decrypted. Register it again with them.`,
  );
}

function subjectOf(volume: Named): string {
  return `volume ${JSON.stringify(keyOfVolume(volume))}`;
}

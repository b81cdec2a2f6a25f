// The ways in which a volume can be used, and how many can use it at once.
import { about, block, type Infer, oneOf, string, strings } from "../schema/index.js";

export const CSI_ACCESS_MODES = [
  "single-node-reader-only",
  "single-node-writer",
  "multi-node-reader-only",
  "multi-node-single-writer",
  "multi-node-multi-writer",
] as const;

export const HOST_ACCESS_MODES = [
  "single-node-reader-only",
  "single-node-writer",
  "single-node-single-writer",
  "single-node-multi-writer",
] as const;

export const ATTACHMENT_MODES = ["file-system", "block-device"] as const;

export type CsiAccessMode = (typeof CSI_ACCESS_MODES)[number];
export type HostAccessMode = (typeof HOST_ACCESS_MODES)[number];
export type AttachmentMode = (typeof ATTACHMENT_MODES)[number];

export const CsiCapability = block("capability", {
  AccessMode: oneOf(...CSI_ACCESS_MODES).required(),
  AttachmentMode: oneOf(...ATTACHMENT_MODES).required(),
});
export type CsiCapability = Infer<typeof CsiCapability>;

/** What is shown in place of a secret, or of a volume's mount flags. */
export const REDACTED = "[REDACTED]";

/** CSI's own limit. */
const MOST_FLAG_BYTES = 4096;

export const MountOptions = block("mount_options", {
  FSType: string(),
  MountFlags: strings({ isSecret: true }),
}).check(function* ({ MountFlags }) {
  if (Buffer.byteLength(MountFlags.join("")) > MOST_FLAG_BYTES)
    yield about("MountFlags", `mount_flags can have at most ${MOST_FLAG_BYTES} bytes in all.`);
});
export type MountOptions = Infer<typeof MountOptions>;

/** How one allocation uses a CSI volume. */
export interface VolumeUsage extends CsiCapability {
  readonly IsReadOnly: boolean;
}

export function isReaderOnly(mode: string): boolean {
  return mode.endsWith("reader-only");
}

/** Whether only one such use fits a volume. */
export function isExclusive({ AccessMode, IsReadOnly }: VolumeUsage): boolean {
  return AccessMode.startsWith("single-node") || (AccessMode === "multi-node-single-writer" && !IsReadOnly);
}

/** Each use is held to its own mode, and all of them to one of the volume's, whatever their jobs say. */
export function canShare(capabilities: readonly CsiCapability[], uses: readonly VolumeUsage[]): boolean {
  const writers = uses.filter(({ IsReadOnly }) => !IsReadOnly).length;
  const hasRoom = ({ AccessMode }: CsiCapability): boolean =>
    AccessMode.startsWith("single-node")
      ? uses.length <= 1
      : AccessMode !== "multi-node-single-writer" || writers <= 1;
  const allows = (one: CsiCapability): boolean =>
    hasRoom(one) &&
    (writers === 0 || !isReaderOnly(one.AccessMode)) &&
    uses.every(({ AttachmentMode }) => AttachmentMode === one.AttachmentMode);
  return uses.every(hasRoom) && capabilities.some(allows);
}

/** Why a use can never be had. It ends the sentence "The volume ...". */
export function flawOfUse(capabilities: readonly CsiCapability[], use: VolumeUsage): string | undefined {
  if (canShare(capabilities, [use])) return undefined;
  // A plugin would format a raw disk, to mount it.
  const isAttachable = capabilities.some(({ AttachmentMode }) => AttachmentMode === use.AttachmentMode);
  return isAttachable ? "is read-only" : `cannot be attached as ${use.AttachmentMode}`;
}

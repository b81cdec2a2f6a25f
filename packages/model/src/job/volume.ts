import { type Dictionary, groupBy, quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  isEqual,
  one,
  oneOf,
  type Problem,
  string,
} from "../schema/index.js";
import {
  ATTACHMENT_MODES,
  CSI_ACCESS_MODES,
  type CsiAccessMode,
  HOST_ACCESS_MODES,
  isExclusive,
  isReaderOnly,
  MountOptions,
  type VolumeUsage,
} from "../storage/access.js";

export const Volume = block("volume", {
  Name: string().label(),
  /** Empty also means "host". */
  Type: oneOf("host", "csi"),
  /** A host volume's name, or a CSI volume's ID. */
  Source: string().required(),
  ReadOnly: bool(),
  AccessMode: string(),
  AttachmentMode: oneOf(...ATTACHMENT_MODES),
  Sticky: bool()
    .refused()
    .because("A CSI volume follows its allocation, and so does a sticky ephemeral_disk."),
  /** Each allocation has a volume of its own, with its index after the source. */
  PerAlloc: bool(),
  MountOptions: one(MountOptions),
}).check(function* ({ Type, AccessMode, AttachmentMode, PerAlloc, MountOptions: options }) {
  const [kind, modes]: [string, readonly string[]] =
    Type === "csi" ? ["CSI", CSI_ACCESS_MODES] : ["host", HOST_ACCESS_MODES];
  if (AccessMode !== "" && !modes.includes(AccessMode))
    yield about(
      "AccessMode",
      `access_mode ${quote(AccessMode)} is not supported for a ${kind} volume. Use one of ${modes.join(", ")}.`,
    );
  if (Type === "csi") {
    if (!AccessMode) yield about("AccessMode", "CSI volumes must have an access mode");
    if (!AttachmentMode) yield about("AttachmentMode", "CSI volumes must have an attachment mode");
    if (AttachmentMode === "block-device" && options)
      yield about("MountOptions", "block devices cannot have mount options");
  } else {
    if (PerAlloc) yield about("PerAlloc", "host volumes do not support per_alloc");
    if (options) yield about("MountOptions", "host volumes cannot have mount options");
  }
});
export type Volume = Infer<typeof Volume>;

interface Group {
  readonly Volumes: Dictionary<Volume>;
}

export function isOnlyRead({ ReadOnly, AccessMode }: Volume): boolean {
  return ReadOnly || isReaderOnly(AccessMode);
}

export function hostVolumesOf({ Volumes }: Group): Volume[] {
  return Object.values(Volumes).filter(({ Type }) => Type !== "csi");
}

export function csiVolumeId({ Source, PerAlloc }: Volume, allocationIndex: number): string {
  return PerAlloc ? `${Source}[${allocationIndex}]` : Source;
}

/** What an allocation wants of one CSI volume. */
export interface VolumeWish extends VolumeUsage {
  readonly VolumeID: string;
  readonly IsOwn: boolean;
  readonly MountOptions: MountOptions | null;
}

/** Blocks that name the same volume share a claim. In order of ID, so that no two allocations wait for each other. */
export function csiVolumesOf({ Volumes }: Group, allocationIndex: number): VolumeWish[] {
  const blocks = Object.values(Volumes).filter(({ Type }) => Type === "csi");
  if (blocks.length === 0) return [];
  return [...groupBy(blocks, (volume) => csiVolumeId(volume, allocationIndex))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([VolumeID, sharers]) => {
      const first = sharers[0] as Volume;
      return {
        VolumeID,
        IsOwn: first.PerAlloc,
        AccessMode: first.AccessMode as CsiAccessMode,
        AttachmentMode: first.AttachmentMode,
        IsReadOnly: sharers.every(isOnlyRead),
        MountOptions: first.MountOptions,
      };
    });
}

interface Outline extends Group {
  readonly Count: number;
  readonly Update: { readonly Canary: number } | null;
}

/** A rule of the group. */
export function* volumesFitTheirGroup({ Volumes, Count, Update }: Outline): Iterable<Problem> {
  const blocks = Object.values(Volumes).filter(({ Type }) => Type === "csi");
  const termsOf = (of: Volume): unknown => [of.AccessMode, of.AttachmentMode, of.MountOptions];
  for (const volume of blocks) {
    const problem = (message: string): Problem => ({ path: ["Volumes", volume.Name], message });
    const { Source, PerAlloc, AttachmentMode } = volume;
    const first = blocks.find((other) => other.Source === Source && other.PerAlloc === PerAlloc) as Volume;
    if (!isEqual(termsOf(first), termsOf(volume)))
      yield problem(
        `It has the source of volume ${quote(first.Name)}, and so needs the same modes and options.`,
      );
    if (PerAlloc && Update?.Canary) yield problem("volume cannot be per_alloc when canaries are in use");
    const AccessMode = volume.AccessMode as CsiAccessMode;
    if (PerAlloc || !isExclusive({ AccessMode, AttachmentMode, IsReadOnly: isOnlyRead(volume) })) continue;
    const user = isReaderOnly(AccessMode) ? "reader" : "writer";
    if (Count > 1)
      yield problem(
        `volume with ${AccessMode} access mode allows only one ${user}. Set per_alloc for a count above 1.`,
      );
    else if (Update?.Canary)
      yield {
        isWarning: true,
        ...problem("A canary cannot have this volume while the allocation beside it does."),
      };
  }
}

export const VolumeMount = block("volume_mount", {
  /** One of the group's. */
  Volume: string().default("").required(),
  Destination: string().default("").required(),
  ReadOnly: bool().default(false),
  PropagationMode: oneOf("private", "host-to-task", "bidirectional").default("private"),
  SELinuxLabel: oneOf("z", "Z").optional().hcl("selinux_label"),
});
export type VolumeMount = Infer<typeof VolumeMount>;

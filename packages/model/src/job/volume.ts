import { quote } from "@drover/base";
import { about, block, bool, type Infer, oneOf, string, unsupported } from "../schema/index.js";

const ACCESS_MODES = ["", "single-node-writer", "single-node-multi-writer", "single-node-reader-only"];

export const Volume = block("volume", {
  Name: string().label(),
  /** Empty also means "host". */
  Type: oneOf("host", "csi"),
  /** Its name on the node. */
  Source: string().required(),
  ReadOnly: bool(),
  AccessMode: string(),
  AttachmentMode: oneOf("file-system", "block-device"),
  Sticky: bool().refused(),
  PerAlloc: bool().refused(),
  MountOptions: unsupported(),
}).check(function* ({ Type, AccessMode }) {
  if (Type === "csi") yield about("Type", 'type "csi" is not supported by this version of drover.');
  else if (!ACCESS_MODES.includes(AccessMode))
    yield about("AccessMode", `access_mode ${quote(AccessMode)} is not supported for a host volume.`);
});
export type Volume = Infer<typeof Volume>;

export function isOnlyRead({ ReadOnly, AccessMode }: Volume): boolean {
  return ReadOnly || AccessMode === "single-node-reader-only";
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

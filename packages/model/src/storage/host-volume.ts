// A folder on one node that is made, or taken on, through the API.
import { posix } from "node:path";
import { closest, quote, type UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";
import { Constraint, isAboutOneNode } from "../job/constraint.js";
import { about, block, byteSize, type Infer, many, oneOf, string, stringMap } from "../schema/index.js";
import { HOST_ACCESS_MODES } from "./access.js";
import { serverOwned } from "./csi-volume.js";

/** The one kind that drover makes. */
export const MKDIR = "mkdir";

const MKDIR_PARAMETERS = new Map([
  ["mode", { pattern: /^[0-7]{3,4}$/, expects: 'an octal mode in quotes, such as "0755"' }],
  ["uid", { pattern: /^\d{1,9}$/, expects: "a user's number" }],
  ["gid", { pattern: /^\d{1,9}$/, expects: "a group's number" }],
]);

const Capability = block("capability", {
  AccessMode: oneOf(...HOST_ACCESS_MODES).required(),
  AttachmentMode: oneOf("file-system").default("file-system"),
});

export const HostVolumeSpec = block("volume", {
  /** Only to update one. */
  ID: string(),
  /** What jobs give as their `source`. */
  Name: string().required(),
  Namespace: string(),
  PluginID: oneOf(MKDIR),
  NodePool: string(),
  NodeID: string(),
  Constraints: many(Constraint),
  RequestedCapacityMinBytes: byteSize().hcl("capacity_min"),
  RequestedCapacityMaxBytes: byteSize().hcl("capacity_max"),
  CapacityBytes: byteSize().hcl("capacity"),
  RequestedCapabilities: many(Capability, { most: 16 }),
  Parameters: stringMap(),
  HostPath: string(),
  ...serverOwned("State", "Problem", "Allocations", "CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime"),
}).check(function* (spec) {
  if (spec.Name.length > 128 || /\p{Cc}/u.test(spec.Name))
    yield about("Name", "name can have up to 128 characters, and no control characters.");
  if (spec.RequestedCapacityMinBytes > (spec.RequestedCapacityMaxBytes || Infinity))
    yield about("RequestedCapacityMaxBytes", "capacity_max must be at least capacity_min.");
  if (spec.HostPath && (!posix.isAbsolute(spec.HostPath) || spec.HostPath.includes("\0")))
    yield about("HostPath", `host_path must be absolute, not ${quote(spec.HostPath)}.`);
  for (const [i, constraint] of spec.Constraints.entries()) {
    const message = `${constraint.Operand} is for jobs. A node never has two volumes of one name.`;
    if (!isAboutOneNode(constraint)) yield { path: ["Constraints", i], message };
  }
  for (const [name, value] of Object.entries(spec.Parameters)) {
    const known = MKDIR_PARAMETERS.get(name);
    const meant = closest(name, MKDIR_PARAMETERS.keys());
    if (!known)
      yield about(
        "Parameters",
        `There is no parameter ${quote(name)}. ${meant ? `Did you mean ${quote(meant)}?` : "There are mode, uid and gid."}`,
      );
    else if (!known.pattern.test(value))
      yield about("Parameters", `${name} must be ${known.expects}, not ${quote(value)}.`);
  }
});
export type HostVolumeSpec = Infer<typeof HostVolumeSpec>;

export type HostVolumeState =
  /** Its node is to make it, or to offer it. */
  | "pending"
  | "ready"
  /** Its node is silent or gone. */
  | "unavailable"
  /** Its node is to remove it. */
  | "deleting";

/** `PluginID` is empty for a folder that was registered. Deleting that leaves its files. */
export interface DynamicHostVolume extends Omit<HostVolumeSpec, "PluginID">, Indexed {
  readonly PluginID: typeof MKDIR | "";
  readonly State: HostVolumeState;
  /** Why its node's last try failed, or "". */
  readonly Problem: string;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

import { quote } from "@drover/base";
import {
  about,
  block,
  type Infer,
  int,
  many,
  obsolete,
  one,
  readButRefused,
  string,
} from "../schema/index.js";
import { Affinity, Constraint, isAboutOneNode } from "./constraint.js";
import { ONLY_IN_ENTERPRISE, Numa } from "./enterprise.js";
import { hasNamespace, Network } from "./network.js";

export const Device = block("device", {
  /** `type`, `vendor/type` or `vendor/type/model`. */
  Name: string().label(),
  Count: int({ min: 0, max: 1024 }).default(1),
  Constraints: many(Constraint).diffAs("Constraint"),
  Affinities: many(Affinity).diffAs("Affinity"),
}).check(function* ({ Constraints }) {
  for (const constraint of Constraints)
    if (!isAboutOneNode(constraint)) yield `A device cannot have a ${quote(constraint.Operand)} constraint.`;
});
export type Device = Infer<typeof Device>;

export const Resources = block("resources", {
  /** In MHz. */
  CPU: int({ min: 0 }).default((context) => (context.enclosing("resources")["Cores"] ? 0 : 100)),
  /** How many whole cores it has to itself. */
  Cores: int({ min: 0 }).default(0),
  MemoryMB: int({ min: 10 }).default(300).hcl("memory"),
  /** What it may use beyond what is set aside for it; -1 for no limit. */
  MemoryMaxMB: int({ min: -1 }).default(0).hcl("memory_max"),
  Devices: many(Device).diffAs("Device"),
  DiskMB: int({ min: 0 }).default(0).hcl("disk").refused(),
  /** The size of `secrets/`, which is set aside on top of its memory. With 0 it is 1 MiB, and is not counted. */
  SecretsMB: int({ min: 0 }).default(0).hcl("secrets"),
  /** The old place for ports. */
  Networks: many(Network, { most: 1 }).diffAs("Network"),
  NUMA: readButRefused(one(Numa)).because(ONLY_IN_ENTERPRISE),
  IOPS: obsolete(),
}).check(function* ({ CPU, Cores, MemoryMB, MemoryMaxMB, Networks }) {
  for (const { Mode, Hostname, DNS, CNI } of Networks) {
    const message = "A task's network block is deprecated: move it to the group.";
    const hasOnlyPorts = !hasNamespace({ Mode }) && Hostname === "" && !DNS && !CNI;
    yield {
      path: ["Networks", 0],
      message: hasOnlyPorts ? message : `${message} Here only its ports have any effect.`,
      // Old jobs say "bridge" for Docker's own, which they get. Other modes are there to keep the task in.
      ...((Mode === "bridge" || !hasNamespace({ Mode })) && { isWarning: true as const }),
    };
  }
  if (CPU === 0 && Cores === 0) yield about("CPU", "cpu must be at least 1, not 0.");
  if (CPU > 0 && Cores > 0) yield "Task can only ask for 'cpu' or 'cores' resource, not both.";
  if (MemoryMaxMB > 0 && MemoryMaxMB < MemoryMB)
    yield about("MemoryMaxMB", `memory_max (${MemoryMaxMB}) should be larger than memory (${MemoryMB}).`);
});
export type Resources = Infer<typeof Resources>;

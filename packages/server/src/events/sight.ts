// Who may see which events: whoever could read their rows.
import type { Rights } from "@drover/acl";
import { ALL_NAMESPACES, ANY } from "@drover/api";
import { type Dictionary, lookUp } from "@drover/base";
import type { Capability } from "@drover/model";
import type { Heading } from "./topics.js";

/** `Key` is `ANY`, and `Namespace` may be all, to ask whether there could be such an event. */
type Sight = (rights: Rights, about: Pick<Heading, "Key" | "Namespace">) => boolean;

const holding =
  (capability: Capability<"namespace">): Sight =>
  (rights, { Namespace }) =>
    Namespace === ALL_NAMESPACES
      ? rights.inSomeNamespace(capability)
      : rights.inNamespace(Namespace, capability);

const ofJobs = holding("read-job");

/** Any other topic is for management tokens. */
const SIGHTS: Dictionary<Sight> = {
  Job: ofJobs,
  Evaluation: ofJobs,
  Deployment: ofJobs,
  Allocation: ofJobs,
  Service: ofJobs,
  Node: (rights) => rights.over("Node", "read"),
  NodePool: (rights, { Key }) => (Key === ANY ? rights.onSomePool("read") : rights.onPool(Key, "read")),
  // Its events are in no namespace.
  CSIPlugin: (rights, { Key, Namespace }) =>
    rights.over("Plugin", "list") || ofJobs(rights, { Key, Namespace: Namespace || ALL_NAMESPACES }),
  CSIVolume: holding("csi-read-volume"),
  HostVolume: holding("host-volume-read"),
  // It has no events, but tools ask for it among the others.
  Operator: (rights) => rights.over("Operator", "read"),
};

export function isShown(rights: Rights, heading: Heading): boolean {
  return rights.isManagement || (lookUp(SIGHTS, heading.Topic)?.(rights, heading) ?? false);
}

export function mayShow(rights: Rights, topic: string, Namespace: string): boolean {
  const sights = topic === ANY ? Object.values(SIGHTS) : [lookUp(SIGHTS, topic)];
  return rights.isManagement || sights.some((sight) => sight?.(rights, { Key: ANY, Namespace }));
}

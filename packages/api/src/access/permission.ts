import type { Capability } from "@drover/model";

/** What a request can name by its ID. The capability is needed in that thing's namespace. */
export type Namespaced = "allocation" | "evaluation" | "deployment" | "scalingPolicy";

export type Permission =
  /** Its token is not looked at. */
  | "anyone"
  /** Any good token, or none. The answer holds only what that may see. */
  | "bearer"
  | "management"
  | `${"agent" | "node" | "operator"}:${"read" | "write"}`
  | `plugin:${"list" | "read"}`
  | `operator:${Capability<"operator">}`
  /** In the namespace that the request names, or for `*` in any. */
  | `namespace:${Capability<"namespace">}`
  /** Likewise, but any workload may: that is how it finds the others. */
  | "service:read-job"
  /** In that of the job in the body. */
  | `job:${Capability<"namespace">}`
  /** In those of the volumes in the body, which override the request's. */
  | `volume:${Capability<"namespace">}`
  | `${Namespaced}:${Capability<"namespace">}`
  /** As for its allocation, and `alloc-node-exec` too if its driver does not confine it. */
  | "task:alloc-exec"
  /** As for its allocation. The node that holds the allocation's successor may, too. */
  | "disk:read-fs"
  | `variable:${Capability<"variable">}`
  | `pool:${Capability<"nodePool">}`;

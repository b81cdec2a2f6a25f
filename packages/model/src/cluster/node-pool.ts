// Every node is in one pool, and a job runs only on the nodes of its own.
import { type Duration, hours } from "@drover/base";
import { about, block, duration, type Infer, int, string, stringMap, unsupported } from "../schema/index.js";
import { ONLY_IN_ENTERPRISE } from "../job/enterprise.js";
import { MOST_DESCRIPTION_BYTES } from "./namespace.js";
import type { Indexed } from "./row.js";

/** Jobs can name it to run anywhere. No node can. */
export const ALL_NODES_POOL = "all";
export const DEFAULT_NODE_POOL = "default";

const USUAL_IDENTITY_TTL: Duration = hours(24);

export function isBuiltInNodePool(name: string): boolean {
  return name === DEFAULT_NODE_POOL || name === ALL_NODES_POOL;
}

export function isNodePoolName(name: string): boolean {
  return /^[\w-]{1,128}$/.test(name);
}

export const NODE_POOL_NAME_RULE =
  "A node pool's name has up to 128 letters, digits, dashes and underscores.";

/** One that was read can be sent back whole. */
export const NodePoolSpec = block("node_pool", {
  Name: string().label(),
  Description: string(),
  Meta: stringMap(),
  NodeIdentityTTL: duration()
    .zeroMeansUnset()
    .refused()
    .unless(USUAL_IDENTITY_TTL)
    .because("A node proves who it is with a secret that does not expire."),
  CreateIndex: int().serverOwned(),
  ModifyIndex: int().serverOwned(),
  Hash: unsupported(false).serverOwned(),

  SchedulerConfiguration: unsupported("scheduler_config").because(ONLY_IN_ENTERPRISE),
}).check(function* ({ Name, Description }) {
  if (!isNodePoolName(Name)) yield about("Name", NODE_POOL_NAME_RULE);
  if (Buffer.byteLength(Description) > MOST_DESCRIPTION_BYTES)
    yield about("Description", `A description can be at most ${MOST_DESCRIPTION_BYTES} bytes.`);
});

export type NodePool = Infer<typeof NodePoolSpec> & Indexed;

export function plainNodePool(Name: string, index: number, Description = ""): NodePool {
  return {
    Name,
    Description,
    Meta: {},
    NodeIdentityTTL: USUAL_IDENTITY_TTL,
    CreateIndex: index,
    ModifyIndex: index,
  };
}

export const BUILT_IN_NODE_POOLS: readonly NodePool[] = [
  plainNodePool(ALL_NODES_POOL, 1, "Node pool with all nodes in the cluster."),
  plainNodePool(DEFAULT_NODE_POOL, 1, "Default node pool."),
];

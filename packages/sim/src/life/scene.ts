import { type ClusterShape, SimulatedCluster } from "../cluster.js";
import type { Replicas } from "../replicas.js";
import { Users } from "./users.js";

/** What the workloads, faults and invariants of a life act on. */
export class Scene extends SimulatedCluster {
  readonly users = new Users(this);
  readonly replicas: Replicas;
  /** The allocations whose checks fail. */
  readonly ailing = new Set<string>();

  constructor(shape: ClusterShape & { readonly replicas: Replicas }) {
    super(shape);
    this.replicas = shape.replicas;
  }

  /** How many backups have been restored. Each takes the state back, so promises hold only within an era. */
  get era(): number {
    return this.replicas.restores.length;
  }
}

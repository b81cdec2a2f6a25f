// Those of a group's allocations that ask the same of a node are placed by one placer, and go in one batch.
import { present } from "@drover/base";
import { groupOf, type Job, type PlacementBatch, type TaskGroup } from "@drover/model";
import type { Ground } from "../placement/bidding.js";
import { Placer } from "../placement/placer.js";
import { type CsiNeed, csiNeedsOf } from "../placement/volumes.js";

export interface Line {
  readonly placer: Placer;
  readonly batch: Omit<PlacementBatch, "Allocations">;
}

export class Lines {
  readonly all: Line[] = [];
  readonly #groupName: string;
  readonly #deploymentId: string;
  readonly #ground: Ground & { readonly job: Job };
  /** By the job's version, and then by what its volumes need. */
  readonly #known = new Map<Job, Map<string, Line>>();
  /** For the versions in which no allocation has a volume of its own. */
  readonly #commonVolumes = new Map<Job, readonly CsiNeed[]>();

  constructor(groupName: string, deploymentId: string, ground: Ground & { readonly job: Job }) {
    this.#groupName = groupName;
    this.#deploymentId = deploymentId;
    this.#ground = ground;
  }

  volumesFor(job: Job, index: number): readonly CsiNeed[] {
    const common = this.#commonVolumes.get(job);
    if (common) return common;
    const group = this.#groupIn(job);
    const volumes = csiNeedsOf(this.#ground.tables, job, group, index);
    if (!Object.values(group.Volumes).some(({ PerAlloc }) => PerAlloc)) this.#commonVolumes.set(job, volumes);
    return volumes;
  }

  lineFor(job: Job, volumes: readonly CsiNeed[]): Line {
    const key = volumes.length > 0 ? JSON.stringify(volumes) : "";
    const known = this.#known.get(job)?.get(key);
    if (known) return known;
    const placer = new Placer(job, this.#groupIn(job), this.#ground, volumes);
    const batch = {
      TaskGroup: this.#groupName,
      JobVersion: job.Version,
      DeploymentID: job === this.#ground.job ? this.#deploymentId : "",
      Resources: placer.resources,
      Metrics: placer.metrics,
    };
    const line = { placer, batch };
    this.#known.set(job, (this.#known.get(job) ?? new Map<string, Line>()).set(key, line));
    this.all.push(line);
    return line;
  }

  #groupIn(job: Job): TaskGroup {
    return present(groupOf(job, this.#groupName), "only a job's groups are placed");
  }
}

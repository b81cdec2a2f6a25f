import type { UnixNanos } from "@drover/base";

/** Why a job has not been let start. While it has one, the scheduler places nothing for it. */
export interface JobWait {
  readonly State:
    | "dependencies"
    /** Its dependencies have held, and it waits for its turn under `max_concurrent`. */
    | "queued"
    /** A dependency's timeout has passed. It waits no more, until it is submitted again. */
    | "expired";
  readonly Since: UnixNanos;
  /** The API shows it as the job's `StatusDescription`. */
  readonly Description: string;
}

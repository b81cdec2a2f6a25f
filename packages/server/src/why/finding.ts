import type { Finding } from "@drover/api";
import type { Tables, JobHead } from "@drover/fsm";
import type { UnixNanos } from "@drover/base";
import type { Job } from "@drover/model";

/** The job that is asked about. */
export interface Subject {
  readonly tables: Tables;
  readonly head: JobHead;
  readonly job: Job;
  readonly now: UnixNanos;
}

export function finding(Kind: Finding["Kind"], Summary: string, rest: Partial<Finding> = {}): Finding {
  return { Kind, Summary, Details: [], Advice: "", NeedsAction: true, ...rest };
}

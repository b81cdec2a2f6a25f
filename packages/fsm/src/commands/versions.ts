// Going back to a job's earlier versions, and saying which are worth keeping.
import { DroverError, quote } from "@drover/base";
import { type Job, type JobRef, refTo, type VersionTag } from "@drover/model";
import { requireAdmissible } from "../admission.js";
import { existingJob, nextVersion, numberedVersion, sourceOf, taggedVersion, versionsOf } from "../jobs.js";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";
import { evaluateChange } from "./evaluations.js";
import { type JobChange, prune, store } from "./jobs.js";

interface Reversion extends JobRef {
  readonly Version: number;
  /** The version that the job must be at. */
  readonly PriorVersion: number | null;
}

interface Stability extends JobRef {
  readonly Version: number;
  readonly Stable: boolean;
}

interface Tagging extends JobRef, Omit<VersionTag, "TaggedTime"> {
  /** Null for the current one. */
  readonly Version: number | null;
}

/** The version that a reversion would bring back now. Throws what it would be refused for. */
export function revertedTo(tables: Tables, { Version, PriorVersion, ...ref }: Reversion): Job {
  const current = existingJob(tables, ref);
  if (PriorVersion !== null && PriorVersion !== current.Version)
    throw new DroverError(
      "conflict",
      `Current job has version ${current.Version}; enforcing version ${PriorVersion}`,
    );
  if (Version === current.Version) throw new DroverError("conflict", "can't revert to current version");
  const earlier = numberedVersion(tables, current, Version);
  requireAdmissible(tables, earlier);
  return earlier;
}

export const versionCommands = {
  /** Submits an earlier version again, under a new number. */
  "version.revert"(tx: Transaction, reversion: Reversion): JobChange {
    const [current, earlier] = [existingJob(tx, reversion), revertedTo(tx, reversion)];
    const job = nextVersion(current, earlier, tx);
    if (job !== current) store(tx, job, sourceOf(tx, earlier));
    return { EvalID: evaluateChange(tx, job, "job-register"), JobModifyIndex: job.JobModifyIndex };
  },

  "version.setStable"(tx: Transaction, { Version, Stable, ...ref }: Stability): null {
    annotate(tx, numberedVersion(tx, existingJob(tx, ref), Version), { Stable });
    return null;
  },

  /** A version has one tag, so this takes the place of any other. */
  "version.tag"(tx: Transaction, { Version, Name, Description, ...ref }: Tagging): VersionTag {
    const current = existingJob(tx, ref);
    const job = numberedVersion(tx, current, Version ?? current.Version);
    const holder = versionsOf(tx, refTo(current)).find((one) => one.VersionTag?.Name === Name);
    if (holder && holder !== job) {
      throw new DroverError(
        "conflict",
        `tag ${quote(Name)} already exists on a different version of job ${quote(job.ID)}`,
        {
          hint: `Unset it from version ${holder.Version} first.`,
        },
      );
    }
    const tag = { Name, Description, TaggedTime: tx.now };
    annotate(tx, job, { VersionTag: tag });
    return tag;
  },

  "version.untag"(tx: Transaction, { Name, ...ref }: JobRef & { readonly Name: string }): null {
    const current = existingJob(tx, ref);
    annotate(tx, taggedVersion(tx, current, Name), { VersionTag: null });
    prune(tx, refTo(current));
    return null;
  },
};

/** `JobModifyIndex` stays, so that no plan or check index is spoilt. */
function annotate(tx: Transaction, job: Job, notes: Partial<Pick<Job, "Stable" | "VersionTag">>): void {
  tx.jobVersions.put({ ...job, ...notes, ModifyIndex: tx.index });
}

import { describeWarnings, type ParamsOf, parseCarriedJob } from "@drover/api";
import {
  latestDeployment,
  numberedVersion,
  type Tables,
  taggedVersion,
  versionOf,
  versionsOf,
} from "@drover/fsm";
import { withTemplatesChecked } from "@drover/jobspec/templates";
import {
  diffJobs,
  invalid,
  Job,
  type JobDiff,
  jobKey,
  jobVersionKey,
  type JobVersionRef,
  levelNeededBy,
} from "@drover/model";
import { catalogs, readsJobOf } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { consulStandingIn } from "../services/admission.js";
import { allocationStub } from "../views/allocations.js";
import { jobStatus } from "../views/job-statuses.js";
import { jobStub, jobView, summaryView } from "../views/jobs.js";
import { scaleStatus, withPolicyIds } from "../views/scaling.js";
import { missingDrivers } from "./job-advice.js";
import { found, headOf, type JobParams, type ReadHandlers, refOf, type Under } from "./reading.js";
import { describeShortfall } from "../upgrades/levels.js";

export const jobReads: ReadHandlers<Under<"jobs">> = {
  "jobs.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.jobs, params, (head) => jobStub(tables, head, params.meta)),

  "jobs.statuses"(tables, { params }, { rights }) {
    const filter = params.include_children
      ? params.filter
      : `ParentID == ""${params.filter && ` and (${params.filter})`}`;
    return page(tables, rights, { ...catalogs.jobs, shows: readsJobOf }, { ...params, filter }, (head) =>
      jobStatus(tables, head),
    );
  },

  "jobs.validate"(tables, { body }, { server }) {
    const { record, problems, warnings } = withTemplatesChecked(
      parseCarriedJob(body),
      consulStandingIn(server),
    );
    const errors = problems.map(({ description }) => description);
    const shortfall = record && describeShortfall(server, levelNeededBy(Job, record));
    if (shortfall) errors.push(shortfall);
    const advice = record ? missingDrivers(tables, record) : [];
    return {
      DriverConfigValidated: true,
      ValidationErrors: errors.length > 0 ? errors : null,
      Error: errors.length > 0 ? invalid("The job", errors).message : "",
      Warnings: describeWarnings([...warnings, ...advice.map((description) => ({ description }))]),
    };
  },

  "jobs.read"(tables, { params }, { server }) {
    const head = headOf(tables, params);
    const version = versionOf(tables, head);
    // Its scaling policies change only with its version. The view is made even so: what it reads gives the index.
    return server.renderings.of(version, head, withPolicyIds(tables, jobView(version, head)));
  },

  "jobs.summary": (tables, { params }) => summaryView(tables, headOf(tables, params)),

  "jobs.actions": (tables, { params }) =>
    versionOf(tables, headOf(tables, params)).TaskGroups.flatMap(({ Name: TaskGroupName, Tasks }) =>
      Tasks.flatMap(({ Name: TaskName, Actions }) =>
        Actions.map((action) => ({ TaskGroupName, TaskName, ...action })),
      ),
    ),

  "jobs.versions"(tables, { params }) {
    const head = found(tables.jobs.get(jobKey(refOf(params))), "job versions");
    const Versions = versionsOf(tables, head).map((version) => jobView(version, head));
    const diffs = (): JobDiff[] => diffsOf(Versions, baseline(tables, versionOf(tables, head), params));
    return { Versions, Diffs: params.diffs ? diffs() : null };
  },

  "jobs.scaleStatus": (tables, { params }) => scaleStatus(tables, versionOf(tables, headOf(tables, params))),

  "jobs.submission"(tables, { params }) {
    const head = headOf(tables, params);
    const ref = { ...head, JobVersion: params.version ?? head.JobVersion };
    const { Submission } = found(tables.submissions.get(jobVersionKey(ref)), "job source");
    const { Namespace, ID: JobID, Version, JobModifyIndex } = versionOf(tables, ref);
    return { ...Submission, Namespace, JobID, Version, JobModifyIndex };
  },

  "jobs.allocations": (tables, { params }) =>
    tables.allocations
      .by("job", jobKey(refOf(params)))
      .filter(isShown(tables, params))
      .map((allocation) => allocationStub(tables, allocation)),

  "jobs.evaluations": (tables, { params }) =>
    tables.evaluations.by("job", jobKey(refOf(params))).sort(newestFirst),

  "jobs.deployments": (tables, { params }) =>
    tables.deployments
      .by("job", jobKey(refOf(params)))
      .filter(isShown(tables, params))
      .sort(newestFirst),

  "jobs.latestDeployment"(tables, { params }) {
    const deployment = latestDeployment(tables, refOf(params));
    return deployment && isShown(tables, params)(deployment) ? deployment : null;
  },
};

/** The version that the others are to be compared with, if one is named. */
function baseline(tables: Tables, current: Job, params: ParamsOf<"jobs.versions">): Job | undefined {
  if (params.diff_tag !== "") return taggedVersion(tables, current, params.diff_tag);
  return params.diff_version === null ? undefined : numberedVersion(tables, current, params.diff_version);
}

function diffsOf(versions: readonly Job[], base: Job | undefined): JobDiff[] {
  if (base) return versions.map((version) => diffJobs(base, version));
  return versions.slice(0, -1).map((newer, i) => diffJobs(versions[i + 1] ?? null, newer));
}

/** What a purged job left behind is hidden once another job has its name. */
function isShown(tables: Tables, params: JobParams & { all?: boolean }): (row: JobVersionRef) => boolean {
  const head = tables.jobs.get(jobKey(refOf(params)));
  return (row) => params.all || !head || row.JobCreateIndex === head.JobCreateIndex;
}

function newestFirst(a: { CreateIndex: number }, b: { CreateIndex: number }): number {
  return b.CreateIndex - a.CreateIndex;
}

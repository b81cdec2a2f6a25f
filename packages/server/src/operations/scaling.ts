import { DroverError, lookUp } from "@drover/base";
import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { requireOpenForWork } from "../scheduler-config/in-force.js";
import { policyStub } from "../views/scaling.js";
import { addressee, jobReceipt } from "./job-writes.js";
import { found, type ReadHandlers, type Under } from "./reading.js";
import type { WriteHandlers } from "./writing.js";

/** A group's events are one row, which must fit in a slice of a snapshot. */
const MOST_EVENT_BYTES = 16 << 10;

export const scalingReads: ReadHandlers<Under<"scalingPolicies">> = {
  "scalingPolicies.list"(tables, { params }, { rights }) {
    // Every policy is of this type, and the start of a type is enough.
    const Type = "horizontal".startsWith(params.type) ? "" : params.type;
    const where = { "Target.Job": params.job, Type };
    return page(tables, rights, catalogs.scalingPolicies, { ...params, where }, policyStub);
  },

  "scalingPolicies.read": (tables, { params }) => found(tables.scalingPolicies.get(params.id), "policy"),
};

export const scalingWrites: WriteHandlers<"jobs.scale"> = {
  async "jobs.scale"(context, { params, body }) {
    requireOpenForWork(context);
    const { Target, Count, Message, Error, Meta, JobModifyIndex } = body;
    const Group = lookUp(Target, "Group");
    if (!Group) throw new DroverError("invalid", "missing task group name for scaling action");
    if (Error && Count !== null)
      throw new DroverError("invalid", "scaling action should not contain count if error is true");
    if (Buffer.byteLength(Message + JSON.stringify(Meta)) > MOST_EVENT_BYTES)
      throw new DroverError(
        "too-large",
        `Message and Meta can be at most ${MOST_EVENT_BYTES >> 10} KiB together.`,
      );
    const job = addressee(params, lookUp(Target, "Job"));
    const CheckIndex = JobModifyIndex || null;
    return jobReceipt(
      await context.commit("job.scale", { ...job, Group, Count, Message, Error, Meta, CheckIndex }),
    );
  },
};

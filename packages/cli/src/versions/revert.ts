import { clusterCommand } from "../cluster/cluster-command.js";
import { unlessForbidden } from "../cluster/missing.js";
import { followFlags, followUnlessDetached, THEN_FOLLOWS } from "../deployments/steering.js";
import { findJobKey } from "../jobs/listing.js";
import { submitterFlags, submitterTokens } from "../jobs/submitter.js";
import { chooseVersion } from "./choose.js";

export const command = clusterCommand({
  args: ["<job>", "<version|tag>"],
  details: `That version is submitted again, under a new number. ${THEN_FOLLOWS}`,
  flags: { ...followFlags, ...submitterFlags },
  async run(invocation) {
    const {
      drover,
      args: [prefix = "", wanted = ""],
    } = invocation;
    const key = await findJobKey(drover, prefix);
    const reading = drover.jobs.versions(key);
    // A number needs no looking up, and the right to revert does not bring the right to read.
    const history = await (/^\d+$/.test(wanted) ? unlessForbidden(reading) : reading);
    const job = history && chooseVersion(key, history.Versions, wanted);
    const JobVersion = job?.Version ?? Number(wanted);
    const { EvalID } = await drover.jobs.revert({ ...key, JobVersion, ...submitterTokens(invocation, job) });
    return followUnlessDetached(invocation, EvalID);
  },
});

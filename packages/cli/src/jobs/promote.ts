import { DroverError, quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { promote, promotionFlags, THEN_FOLLOWS } from "../deployments/steering.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: `They are those of its latest deployment, and must all be healthy. ${THEN_FOLLOWS}`,
  flags: promotionFlags,
  async run(invocation) {
    const { drover, args } = invocation;
    const key = await findJobKey(drover, args[0] ?? "");
    const deployment = await drover.jobs.latestDeployment(key);
    if (!deployment) throw new DroverError("not-found", `Job ${quote(key.id)} has no deployment to promote`);
    return promote(invocation, deployment);
  },
});

import type { Deployment } from "@drover/sdk";
import { type Detail, inOrder, localTime, shortId } from "../terminal/format.js";
import { properties, section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export function describeDeployment(deployment: Deployment, detail: Detail, { withJob = true } = {}): Text[] {
  return [
    ...properties([
      ["ID", shortId(deployment.ID, detail)],
      withJob && ["Job ID", deployment.JobID],
      withJob && ["Job Version", deployment.JobVersion],
      ["Status", deployment.Status],
      ["Description", deployment.StatusDescription],
    ]),
    ...section("Deployed", progress(deployment)),
  ];
}

function progress({ TaskGroups }: Deployment): string[] {
  const groups = inOrder(TaskGroups).map(([name, group]) => ({ name, ...group }));
  const hasCanaries = groups.some((group) => group.DesiredCanaries > 0);
  return tableOf(groups, [
    ["Task Group", (group) => group.name],
    groups.some((group) => group.AutoRevert) && ["Auto Revert", (group) => group.AutoRevert],
    hasCanaries && ["Promoted", (group) => (group.DesiredCanaries > 0 ? group.Promoted : "N/A")],
    ["Desired", (group) => group.DesiredTotal],
    hasCanaries && ["Canaries", (group) => group.DesiredCanaries],
    ["Placed", (group) => group.PlacedAllocs],
    ["Healthy", (group) => group.HealthyAllocs],
    ["Unhealthy", (group) => group.UnhealthyAllocs],
    groups.some((group) => group.ProgressDeadline > 0) && [
      "Progress Deadline",
      (group) => localTime(group.RequireProgressBy),
    ],
  ]);
}

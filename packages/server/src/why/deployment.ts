// Why a job's deployment has not succeeded.
import type { Finding } from "@drover/api";
import { counted, formatDuration, quote } from "@drover/base";
import { healthyCanaries, latestDeployment, specOf, type Tables } from "@drover/fsm";
import {
  type Allocation,
  awaitsPromotion,
  type Deployment,
  type DeploymentGroup,
  isTerminal,
  promotesItself,
} from "@drover/model";
import { finding, type Subject } from "./finding.js";

export function deploymentFindings({ tables, head, job }: Subject): Finding[] {
  const deployment = latestDeployment(tables, head);
  if (deployment?.JobCreateIndex !== job.CreateIndex || deployment.JobVersion !== job.Version) return [];
  const { ID, Status, StatusDescription, TaskGroups } = deployment;
  const [it, shortId] = [`The deployment of version ${job.Version}`, ID.slice(0, 8)];
  const Details = Object.entries(TaskGroups).map(([name, group]) => progressOf(name, group));
  const saying = (summary: string, Advice: string): Finding[] => [
    finding("deployment", summary, { Details, Advice }),
  ];
  if (Status === "failed")
    return saying(
      `${it} has failed: ${StatusDescription}.`,
      'Run a mended version, or go back with "drover job revert".',
    );
  if (Status === "paused") return saying(`${it} is paused.`, `drover deployment resume ${shortId}`);
  if (Status !== "running") return [];

  const canarying = Object.values(TaskGroups).filter(awaitsPromotion);
  const isReady = canarying.every((group) => healthyCanaries(tables, group) >= group.DesiredCanaries);
  if (canarying.length > 0 && isReady && !promotesItself(canarying))
    return saying(
      `${it} waits for its healthy canaries to be promoted.`,
      `drover deployment promote ${shortId}`,
    );
  const obstacles = obstaclesToHealth(tables, deployment);
  return [
    finding("deployment", `${it} is not done yet.`, {
      Details: [...Details, ...obstacles],
      NeedsAction: false,
    }),
  ];
}

function progressOf(name: string, group: DeploymentGroup): string {
  const { HealthyAllocs, PlacedAllocs, UnhealthyAllocs, DesiredTotal, DesiredCanaries, RequireProgressBy } =
    group;
  const wanted = awaitsPromotion(group) ? DesiredCanaries : DesiredTotal;
  const counts = `${PlacedAllocs} placed, ${HealthyAllocs} healthy and ${UnhealthyAllocs} unhealthy`;
  const deadline =
    RequireProgressBy && HealthyAllocs < wanted ? ` Its progress deadline is ${RequireProgressBy}.` : "";
  return `Group ${quote(name)} wants ${wanted}${awaitsPromotion(group) ? " as canaries" : ""}: ${counts}.${deadline}`;
}

/** Of those that run and have no verdict. What has not started, or has crashed, is told of apart. */
function obstaclesToHealth(tables: Tables, { ID }: Deployment): string[] {
  const counts = new Map<string, number>();
  for (const one of tables.allocations.by("deployment", ID)) {
    if (isTerminal(one) || one.ClientStatus !== "running" || one.DeploymentStatus?.Healthy !== undefined)
      continue;
    const obstacle = obstacleTo(tables, one);
    counts.set(obstacle, (counts.get(obstacle) ?? 0) + 1);
  }
  return [...counts].map(([obstacle, count]) => `For ${counted(count, "allocation")}, ${obstacle}.`);
}

function obstacleTo(tables: Tables, allocation: Allocation): string {
  const { Update, Services, Tasks } = specOf(tables, allocation);
  if (Update?.HealthCheck === "manual") return 'health_check is "manual", and nobody has set the health';
  const ailing = allocation.Services?.Instances.find(({ Health }) => Health !== "passing");
  if (ailing && Update?.HealthCheck === "checks")
    return `the checks of service ${quote(ailing.ServiceName)} are ${ailing.Health}`;
  const isChecked = [...Services, ...Tasks.flatMap((task) => task.Services)].some(
    ({ Checks }) => Checks.length > 0,
  );
  const time = Update ? ` for min_healthy_time, which is ${formatDuration(Update.MinHealthyTime)}` : "";
  return `the tasks have yet to run${isChecked ? ", and their checks to pass," : ""}${time}`;
}

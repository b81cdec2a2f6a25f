// What a job's services ask of a node, given who keeps them.
import { once } from "@drover/base";
import type { Tables } from "@drover/fsm";
import type { ConsulStanding } from "@drover/jobspec/templates";
import {
  type Constraint,
  describeProblem,
  hasServices,
  isEqual,
  Job,
  lostWithoutConsul,
  SERVICE_DISCOVERY_ATTRIBUTE,
  servicesIn,
  type TaskGroup,
  usesConnect,
} from "@drover/model";
import type { ServerContext } from "../context.js";

const NATIVE: Constraint = {
  LTarget: `\${attr.${SERVICE_DISCOVERY_ATTRIBUTE}}`,
  RTarget: "true",
  Operand: "=",
};
const CONSUL: Constraint = { LTarget: "${attr.consul.version}", RTarget: ">= 1.7.0", Operand: "semver" };
/** A job that was read out of Nomad has the second, on its tasks too. */
const CONSULS = [CONSUL, { ...CONSUL, RTarget: ">= 1.8.0" }];

/** For a job that is submitted now. */
export function standsInForConsul({ options: { servesConsul = false }, state }: ServerContext): boolean {
  return servesConsul === "auto" ? !hasConsul(state.tables) : servesConsul;
}

export function consulStandingIn(context: ServerContext): ConsulStanding {
  return once(() =>
    hasConsul(context.state.tables) ? "present" : standsInForConsul(context) ? "stood in for" : "absent",
  );
}

export function hasConsul({ nodes }: Tables): boolean {
  for (const { Attributes } of nodes.scan("")) if (Object.hasOwn(Attributes, "consul.version")) return true;
  return false;
}

/** Doing it again changes nothing, and doing it under the other setting undoes it. */
export function withServiceConstraints(job: Job, isOffered: boolean): Job {
  // A mesh needs the real thing.
  const servesConsul = isOffered && !job.TaskGroups.some(usesConnect);
  const isAffected = job.TaskGroups.some((group) => usesConsul(group) || hasTemplates(group));
  return {
    ...job,
    TaskGroups: job.TaskGroups.map((group) => constrained(group, servesConsul)),
    ServesConsulNatively: (servesConsul && isAffected) || null,
  };
}

function constrained(group: TaskGroup, servesConsul: boolean): TaskGroup {
  if (!hasServices(group)) return group;
  if (!usesConsul(group)) return including(NATIVE, group);
  if (!servesConsul) return including(CONSUL, without([NATIVE], group));
  const Tasks = group.Tasks.map((task) => without(CONSULS, task));
  return including(NATIVE, without(CONSULS, { ...group, Tasks }));
}

export function including(constraint: Constraint, group: TaskGroup): TaskGroup {
  if (group.Constraints.some((one) => isEqual(one, constraint))) return group;
  return { ...group, Constraints: [...group.Constraints, constraint] };
}

function without<T extends Pick<TaskGroup, "Constraints">>(unwanted: readonly Constraint[], holder: T): T {
  const isKept = (constraint: Constraint): boolean => !unwanted.some((one) => isEqual(one, constraint));
  return { ...holder, Constraints: holder.Constraints.filter(isKept) };
}

function usesConsul(group: TaskGroup): boolean {
  return hasServices(group) && servicesIn(group).some(({ service }) => service.Provider === "consul");
}

function hasTemplates({ Tasks }: TaskGroup): boolean {
  return Tasks.some((task) => task.Templates.length > 0);
}

/** Warnings about a job's Consul services, once it has its constraints. */
export function consulAdvice(tables: Tables, job: Job): string[] {
  if (!job.TaskGroups.some(usesConsul)) return [];
  if (job.ServesConsulNatively)
    return job.TaskGroups.flatMap((group, g) =>
      (usesConsul(group) ? servicesIn(group) : []).flatMap(({ service, path }) =>
        Array.from(lostWithoutConsul(service), (problem) =>
          describeProblem(Job, job, { ...problem, path: ["TaskGroups", g, ...path, ...problem.path] }),
        ),
      ),
    );
  if (hasConsul(tables)) return [];
  if (job.TaskGroups.some(usesConnect))
    return ["The job uses Consul Connect, and no node has Consul, so it cannot be placed."];
  return [
    "The job's services are for Consul, and no node has Consul, so it cannot be placed. " +
      'Set provider = "nomad" in each service, or serve_consul_services = true in the servers\' server block.',
  ];
}

// What follows for a job from its use of Consul: its workload identities, and the partition that it must run in.
import type { Duration } from "@drover/base";
import {
  complete,
  CONSUL_TASK_IDENTITY,
  consulIdentityOf,
  hasServices,
  Identity,
  type Job,
  type Service,
  ServiceIdentity,
  serviceIdentityName,
  type Task,
  type TaskGroup,
} from "@drover/model";
import { including } from "../services/admission.js";

/** The `service_identity` and `task_identity` of a server's `consul` block. */
export interface ConsulIdentities {
  readonly service?: (Pick<Identity, "Audience"> & { readonly TTL: Duration }) | null | undefined;
  readonly task?: Pick<Identity, "Audience" | "TTL" | "Env" | "File"> | null | undefined;
}

export function withConsulIdentities(job: Job, usual: ConsulIdentities = {}): Job {
  if (job.ServesConsulNatively || !(usual.task || job.TaskGroups.some(hasServices))) return job;
  const identified = (task: Task): Task => ({
    ...task,
    Services: task.Services.map((service) => withIdentity(service, task.Name, usual)),
    Identities: identitiesOf(task, usual),
  });
  const TaskGroups = job.TaskGroups.map((group) => ({
    ...group,
    Services: group.Services.map((service) => withIdentity(service, "", usual)),
    Tasks: group.Tasks.map(identified),
  }));
  return { ...job, TaskGroups };
}

function withIdentity(service: Service, taskName: string, usual: ConsulIdentities): Service {
  const source = service.Identity ?? usual.service;
  if (!source || service.Provider !== "consul") return service;
  const names = { Name: serviceIdentityName(service, taskName), ServiceName: service.Name };
  return {
    ...service,
    Identity: complete(ServiceIdentity, { Audience: source.Audience, TTL: source.TTL, ...names }),
  };
}

function identitiesOf(task: Task, usual: ConsulIdentities): readonly Identity[] {
  const mayUseConsul = task.Templates.length > 0 || task.Consul !== null;
  if (!usual.task || !mayUseConsul || consulIdentityOf(task)) return task.Identities;
  return [...task.Identities, complete(Identity, { Name: CONSUL_TASK_IDENTITY, ...usual.task })];
}

export function withPartitionConstraints(job: Job): Job {
  return { ...job, TaskGroups: job.TaskGroups.map(inItsPartitions) };
}

function inItsPartitions(group: TaskGroup): TaskGroup {
  return [group, ...group.Tasks]
    .flatMap(({ Consul }) => Consul?.Partition || [])
    .reduce(
      (sofar, RTarget) => including({ LTarget: "${attr.consul.partition}", RTarget, Operand: "=" }, sofar),
      group,
    );
}

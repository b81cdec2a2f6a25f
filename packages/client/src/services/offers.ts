// From the `service` blocks of a group or a task to what is registered for them on this node.
import { type Dictionary, DroverError, formatAddress, mapValues, messageOf, quote } from "@drover/base";
import { type Check, flawIn, isZero, type Service, serviceIdOf } from "@drover/model";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import { consulServiceOf } from "../consul/definition.js";
import { groupInterpolator } from "../tasks/environment.js";
import { circumstancesOf, taskInterpolator } from "../tasks/run-spec.js";
import { addressOf, type Whereabouts } from "./address.js";
import { checkIdOf } from "./check-id.js";
import type { Probe } from "./probes/prober.js";
import { providerOf, type RegisteredCheck, type Registration } from "./provider.js";

/** One `service` block: ready to be registered, or with the reason why it cannot be. */
export type Offer = Registration | Unusable;

export interface Unusable {
  readonly written: Service;
  readonly problem: string;
}

type Fill = (text: string) => string;

export interface Owner {
  readonly allocation: AllocationContext;
  /** Empty for the group. */
  readonly Task: string;
  readonly fill: Fill;
  readonly where: Whereabouts;
}

/** The group's, or those of the task's present run. */
export function offersOf(allocation: AllocationContext, task: TaskContext | undefined): Offer[] {
  let owner: Owner | undefined;
  return (task?.task ?? allocation.group).Services.map((written) => {
    try {
      return registrationOf(written, (owner ??= ownerOf(allocation, task)));
    } catch (error) {
      return unusable(written, messageOf(error));
    }
  });
}

export function unusable(written: Service, reason: string): Unusable {
  return { written, problem: `unable to register service ${quote(written.Name)}: ${reason}` };
}

function ownerOf(allocation: AllocationContext, context: TaskContext | undefined): Owner {
  const Task = context?.task.Name ?? "";
  const { Ports } = allocation.assignment.AllocatedResources.Shared;
  const where = {
    nodeIp: allocation.node.fingerprint().Attributes["unique.network.ip-address"] ?? "",
    ports: Ports.filter((port) => (port.Task ?? Task) === Task),
    network: allocation.network?.status,
    run: context?.record.run?.address,
  };
  const fill = context ? taskInterpolator(context) : groupInterpolator(circumstancesOf(allocation));
  return { allocation, Task, fill, where };
}

function registrationOf(written: Service, owner: Owner): Registration {
  const { allocation, Task, fill, where } = owner;
  const { assignment, job } = allocation;
  const provider = providerOf(job, written);
  if (provider === "consul" && !allocation.node.consul)
    throw new DroverError("invalid", "this node has no Consul");

  const service = { ...written, Address: fill(written.Address), PortLabel: fill(written.PortLabel) };
  const { host: Address, port: Port } = addressOf(service, where);
  const forCanary = <T>(own: T, usual: T): T =>
    assignment.DeploymentStatus?.Canary && !isZero(own) ? own : usual;
  const instance = {
    Task,
    ServiceName: fill(written.Name),
    PortLabel: service.PortLabel,
    Address,
    Port,
    Tags: forCanary(written.CanaryTags, written.Tags).map(fill),
    Meta: mapValues(withKeys(forCanary(written.CanaryMeta, written.Meta), fill), fill),
  };
  const flaw = flawIn({ ...instance, Health: "pending" });
  if (flaw) throw new DroverError("invalid", flaw);

  const id = serviceIdOf(assignment, instance);
  const checks = written.Checks.map((one) => ({ written: one, check: filledIn(one, fill) })).map(
    ({ written: one, check }, i, all): RegisteredCheck => {
      const namesakes = all.slice(0, i).filter((earlier) => earlier.check.Name === check.Name).length;
      return {
        id: checkIdOf(provider, { group: assignment.TaskGroup, serviceId: id, namesakes }, check),
        name: check.Name,
        probe: probeOf(check, service, where),
        written: one,
      };
    },
  );
  const registration = { id, instance, checks, written };
  return provider === "consul"
    ? { consul: consulServiceOf(registration, owner), ...registration }
    : registration;
}

function filledIn(check: Check, fill: Fill): Check {
  const { Name, PortLabel, Protocol, Method, Path, GRPCService, TLSServerName, Command } = check;
  return {
    ...check,
    ...mapValues({ Name, PortLabel, Protocol, Method, Path, GRPCService, TLSServerName, Command }, fill),
    Args: check.Args.map(fill),
    Header: mapValues(withKeys(check.Header, fill), (values) => values.map(fill)),
  };
}

function withKeys<T>(map: Dictionary<T>, fill: Fill): Dictionary<T> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [fill(key), value]));
}

/** A check goes to the host, whatever its service's mode, unless it has a mode or the service an address. */
function probeOf(check: Check, service: Service, where: Whereabouts): Probe | undefined {
  const { Type: type, AddressMode } = check;
  if (type === "script") return undefined;
  const target = addressOf(
    {
      Address: AddressMode ? "" : service.Address,
      AddressMode: AddressMode || "host",
      PortLabel: check.PortLabel || service.PortLabel,
    },
    where,
  );
  const tls = { serverName: check.TLSServerName, skipsVerification: check.TLSSkipVerify };
  if (type === "tcp") return { type, target };
  if (type === "grpc")
    return { type, target, service: check.GRPCService, tls: check.GRPCUseTLS ? tls : undefined };
  const path = check.Path.startsWith("/") ? check.Path : `/${check.Path}`;
  return {
    type,
    target,
    url: `${check.Protocol.toLowerCase() || "http"}://${formatAddress(target)}${path}`,
    method: check.Method.toUpperCase() || "GET",
    headers: check.Header,
    body: check.Body,
    tls,
  };
}

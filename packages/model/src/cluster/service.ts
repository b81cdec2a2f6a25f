// The native catalogue: what a client says that an allocation serves, and the rows that follow from that.
import { type Dictionary, quote } from "@drover/base";
import type { Indexed } from "./row.js";

/** "true" on a node that takes native services. */
export const SERVICE_DISCOVERY_ATTRIBUTE = "nomad.service_discovery";
/** These two are of one allocation. */
export const MOST_INSTANCES = 200;
export const MOST_LISTED_BYTES = 256 << 10;
/** Of a name, a port's label or an address. */
const LONGEST_PART = 255;

/** From best to worst. That of an instance is the worst of its checks', and with none it is passing. */
export const HEALTHS = ["passing", "warning", "pending", "critical"] as const;
export type Health = (typeof HEALTHS)[number];

/** One `service` block of one allocation, interpolated. */
export interface ServiceInstance {
  /** Empty for one of the group. */
  readonly Task: string;
  readonly ServiceName: string;
  readonly PortLabel: string;
  readonly Address: string;
  readonly Port: number;
  readonly Tags: readonly string[];
  readonly Meta: Dictionary<string>;
  readonly Health: Health;
}

/** All that an allocation serves. It replaces the last whole, so no lost message can leave an entry behind. */
export interface ServiceListing {
  /** It rises with every change. Servers take only a higher one than they have, since reports can overtake. */
  readonly Revision: number;
  readonly Instances: readonly ServiceInstance[];
}

export interface ServiceRegistration extends Omit<ServiceInstance, "Task" | "PortLabel">, Indexed {
  readonly ID: string;
  readonly Namespace: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly Datacenter: string;
  readonly JobID: string;
  readonly AllocID: string;
}

/** Stands for all the instances that have one name and the same tags, so that listing names need not visit each. */
export interface ServiceVariant extends Pick<ServiceRegistration, "Namespace" | "ServiceName" | "Tags"> {
  /** When one of them last came, went, or changed in more than its health. */
  readonly ModifyIndex: number;
}

/** About how many bytes it takes in a report. */
export function weightOf(instance: Omit<ServiceInstance, "Health">): number {
  const { Task, ServiceName, PortLabel, Address, Tags, Meta } = instance;
  const texts = [Task, ServiceName, PortLabel, Address, ...Tags, ...Object.entries(Meta).flat()];
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 8, 0);
}

/** Why the catalogue cannot hold it. Interpolation can make of a name what no job could say outright. */
export function flawIn({
  ServiceName,
  PortLabel,
  Address,
  Port,
  Health,
}: ServiceInstance): string | undefined {
  if (ServiceName === "") return "its name is empty";
  for (const [part, text] of Object.entries({ name: ServiceName, port: PortLabel, address: Address }))
    if (text.length > LONGEST_PART || /\p{Cc}/u.test(text))
      return `its ${part} must be one line of at most ${LONGEST_PART} characters`;
  if (Port > 65_535) return `there is no port ${Port}`;
  return HEALTHS.includes(Health) ? undefined : `its health cannot be ${quote(Health)}`;
}

export function flawInListing({ Revision, Instances }: ServiceListing): string | undefined {
  if (!Number.isSafeInteger(Revision + 1)) return `its revision cannot be ${Revision}`;
  if (Instances.length > MOST_INSTANCES) return `it has more than ${MOST_INSTANCES} instances`;
  if (Instances.reduce((sum, one) => sum + weightOf(one), 0) > MOST_LISTED_BYTES)
    return `it takes more than ${MOST_LISTED_BYTES} bytes`;
  return Instances.map(flawIn).find(Boolean);
}

/** It is the same with every provider. */
export function serviceIdOf(
  allocation: { readonly ID: string; readonly TaskGroup: string },
  { Task, ServiceName, PortLabel }: Pick<ServiceInstance, "Task" | "ServiceName" | "PortLabel">,
): string {
  return `_nomad-task-${allocation.ID}-${Task || `group-${allocation.TaskGroup}`}-${ServiceName}-${PortLabel}`;
}

export function registrationKey({ Namespace, ID }: Pick<ServiceRegistration, "Namespace" | "ID">): string {
  return `${Namespace}\0${ID}`;
}

/** Names that differ only in case are filed together, because DNS cannot tell them apart. */
export function serviceKey({
  Namespace,
  ServiceName,
}: Pick<ServiceRegistration, "Namespace" | "ServiceName">): string {
  return `${Namespace}\0${ServiceName.toLowerCase()}`;
}

export function variantKey({ Namespace, ServiceName, Tags }: Omit<ServiceVariant, "ModifyIndex">): string {
  return `${Namespace}\0${ServiceName}\0${JSON.stringify(Tags)}`;
}

/** Whether it should be given traffic. As in Consul, a warning is no reason to withhold that. */
export function isServing({ Health }: Pick<ServiceInstance, "Health">): boolean {
  return Health === "passing" || Health === "warning";
}

// Where one allocation's services are kept for others to find. The provider runs the checks that have a probe,
// and is told the outcome of scripts, which only the client can run.
import type { UnixNanos } from "@drover/base";
import type { Check, Health, Job, Service, ServiceInstance } from "@drover/model";
import type { ConsulService } from "../consul/definition.js";
import type { Probe } from "./probes/prober.js";

export type ProviderName = Service["Provider"];

/** Which one has it, whichever it was written for. */
export function providerOf(job: Job, { Provider }: Service): ProviderName {
  return job.ServesConsulNatively ? "nomad" : Provider;
}

/** No call fails: a provider catches up by itself. It never calls back from within `register` or `remove`. */
export interface ServiceProvider {
  /** Or updates the one of the same ID. Checks whose IDs stay keep their status. */
  register(registration: Registration): void;
  remove(serviceId: string): void;
  /** Undefined for a check that is not registered. */
  statusOf(checkId: string): CheckStatus | undefined;
  updateTtl(checkId: string, outcome: Outcome): void;
  /** Resolves once lookups reflect the calls so far, or after a short time if that takes longer. */
  settled(signal: AbortSignal): Promise<void>;
}

/** Called for each run of a check, once `statusOf` reflects it. */
export type OnChecked = (checkId: string, hasChanged: boolean) => void;

/** One `service` block, filled in. */
export interface Registration {
  readonly id: string;
  readonly instance: Omit<ServiceInstance, "Health">;
  readonly checks: readonly RegisteredCheck[];
  readonly written: Service;
  /** If it goes to Consul itself. */
  readonly consul?: ConsulService;
}

export interface RegisteredCheck {
  readonly id: string;
  readonly name: string;
  /** Undefined for a script. */
  readonly probe: Probe | undefined;
  readonly written: Check;
}

/** Of one run. */
export interface Outcome {
  readonly health: Exclude<Health, "pending">;
  readonly output: string;
  readonly statusCode?: number;
}

export interface CheckStatus extends Omit<Outcome, "health"> {
  readonly health: Health;
  readonly at: UnixNanos;
}

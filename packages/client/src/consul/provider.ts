// Consul, as the provider of one allocation's services. It runs their checks, but for scripts.
import { type Dictionary, lookUp, present, toMillis } from "@drover/base";
import type { AgentCheck } from "@drover/consul";
import type {
  CheckStatus,
  OnChecked,
  Outcome,
  RegisteredCheck,
  Registration,
  ServiceProvider,
} from "../services/provider.js";
import type { CheckReader } from "./check-poll.js";
import type { NodeConsul } from "./node-consul.js";

type Finding = Pick<CheckStatus, "health" | "output">;

const WAITING: Finding = { health: "pending", output: "nomad: waiting for Consul" };

export interface ConsulListener {
  readonly onChecked: OnChecked;
  /** Once for each reason. It is tried again all the same. */
  readonly onRefused: (registration: Registration, reason: string) => void;
}

interface Watched {
  readonly serviceId: string;
  readonly check: RegisteredCheck;
  status: CheckStatus;
  /** Whether Consul had it when it last answered. */
  wasListed: boolean;
  /** Since when it has had it without a break. */
  listedAtMs: number | undefined;
  /** When a status that stays the same counts as another run. */
  dueAtMs: number;
}

export class ConsulProvider implements ServiceProvider {
  readonly #consul: NodeConsul;
  readonly #allocationId: string;
  readonly #listener: ConsulListener;
  readonly #services = new Map<string, CheckReader & Pick<Registration, "checks">>();
  readonly #checks = new Map<string, Watched>();

  constructor(consul: NodeConsul, allocationId: string, listener: ConsulListener) {
    this.#consul = consul;
    this.#allocationId = allocationId;
    this.#listener = listener;
  }

  register(registration: Registration): void {
    const { id: serviceId, checks } = registration;
    const service = present(registration.consul, "a service for Consul has its definition");
    const fresh = {
      status: { at: this.#consul.parts.world.clock.now(), ...WAITING },
      wasListed: false,
      listedAtMs: undefined,
      dueAtMs: 0,
    };
    const watched = checks.map((check) => ({ ...(this.#checks.get(check.id) ?? fresh), serviceId, check }));
    this.#unwatch(serviceId);
    for (const one of watched) this.#checks.set(one.check.id, one);
    const reader = {
      checks,
      namespace: service.namespace,
      read: (listed: Dictionary<AgentCheck> | undefined) =>
        checks.forEach(({ id }) => this.#read(id, listed)),
    };
    this.#services.set(serviceId, reader);
    if (checks.length > 0) this.#consul.poll.add(reader);
    this.#consul.sync.want({
      allocationId: this.#allocationId,
      onRefused: (reason) => this.#listener.onRefused(registration, reason),
      ...service,
    });
  }

  remove(serviceId: string): void {
    this.#unwatch(serviceId);
    this.#consul.sync.drop(serviceId);
  }

  statusOf(checkId: string): CheckStatus | undefined {
    return this.#checks.get(checkId)?.status;
  }

  updateTtl(checkId: string, outcome: Outcome): void {
    const watched = this.#checks.get(checkId);
    if (watched) this.#consul.sync.tell(watched.serviceId, checkId, outcome);
  }

  settled(signal: AbortSignal): Promise<void> {
    return this.#consul.synced(this.#allocationId, signal);
  }

  #unwatch(serviceId: string): void {
    const reader = this.#services.get(serviceId);
    if (!reader) return;
    for (const { id } of reader.checks) this.#checks.delete(id);
    this.#consul.poll.delete(reader);
    this.#services.delete(serviceId);
  }

  /** Consul tells a check's status and not its runs, so it is taken to have run once in each interval. */
  #read(checkId: string, listed: Dictionary<AgentCheck> | undefined): void {
    const watched = this.#checks.get(checkId);
    if (!watched) return;
    const { sync, parts } = this.#consul;
    const found = lookUp(listed, checkId);
    if (listed && !found && watched.wasListed) sync.repair(watched.serviceId);
    if (listed) watched.wasListed = found !== undefined;
    const { clock } = parts.world;
    const nowMs = clock.monotonicMs();
    watched.listedAtMs = found && (watched.listedAtMs ?? nowMs);

    const finding =
      found && this.#hasRun(watched, found, nowMs) ? { health: found.Status, output: found.Output } : WAITING;
    const hasChanged = finding.health !== watched.status.health;
    if (!hasChanged && nowMs < watched.dueAtMs) return;
    watched.dueAtMs = nowMs + toMillis(watched.check.written.Interval);
    watched.status = { at: clock.now(), ...finding };
    this.#listener.onChecked(checkId, hasChanged);
  }

  /** Consul also calls a check critical that is new to it, or that expired while it was away. No task has failed then. */
  #hasRun(watched: Watched, { Status, Output }: AgentCheck, nowMs: number): boolean {
    const { serviceId, check, listedAtMs = nowMs } = watched;
    if (Status !== "critical") return true;
    if (!check.probe) return this.#consul.sync.outcomeOf(serviceId, check.id)?.health === "critical";
    // Consul can be set to keep no output.
    return (
      Output !== "" || nowMs - listedAtMs > toMillis(check.written.Interval) + toMillis(check.written.Timeout)
    );
  }
}

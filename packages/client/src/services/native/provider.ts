// The native catalogue, for one allocation. Checks run here, and the servers learn of services and their health
// from the listing in the allocation's reports.
import { type Dictionary, lookUp, present, type Scope } from "@drover/base";
import { type Health, HEALTHS, isEqual, type ServiceListing } from "@drover/model";
import type { NodeContext } from "../../allocations/context.js";
import { Revisions } from "../../session/revisions.js";
import type { Probe, Prober } from "../probes/prober.js";
import type {
  CheckStatus,
  OnChecked,
  Outcome,
  ProviderName,
  RegisteredCheck,
  Registration,
  ServiceProvider,
} from "../provider.js";
import { Routine } from "../routine.js";
import { extended, type Streak } from "./streak.js";

/** How long a start or a stop waits for the servers. An outage must hold up neither. */
const RECEIPT_PATIENCE_MS = 2000;
const TOO_MANY_REQUESTS = 429;

export interface NativeParts {
  readonly node: NodeContext;
  readonly allocationId: string;
  readonly scope: () => Scope | undefined;
  readonly onChecked: OnChecked;
}

interface Watched {
  readonly check: RegisteredCheck;
  /** Whom the job wrote it for. One for Consul is judged as Consul would. */
  readonly meantFor: ProviderName;
  readonly routine: Routine | undefined;
  streak: Streak;
  status: CheckStatus;
}

export class NativeProvider implements ServiceProvider {
  readonly #parts: NativeParts;
  readonly #revisions: Revisions<Pick<ServiceListing, "Instances">>;
  readonly #services = new Map<string, Registration>();
  readonly #checks = new Map<string, Watched>();
  #inherited: Dictionary<Health> | undefined;

  /** `inherited` is the `healths` of the agent before, so that a passing service does not turn pending. */
  constructor(parts: NativeParts, inherited: Dictionary<Health>) {
    this.#parts = parts;
    this.#revisions = new Revisions<Pick<ServiceListing, "Instances">>(parts.node.world.clock, {
      Instances: [],
    });
    this.#inherited = inherited;
  }

  /** Undefined until it has been opened, which leaves the servers with what they have. */
  get listing(): ServiceListing | undefined {
    if (this.#inherited) return undefined;
    const instances = Array.from(this.#services.values(), ({ instance, checks }) => {
      const healths = checks.map(({ id }) => this.statusOf(id)?.health);
      return { Health: HEALTHS.findLast((one) => healths.includes(one)) ?? "passing", ...instance };
    });
    return this.#revisions.numbered({ Instances: instances });
  }

  /** By the ID of the check. */
  get healths(): Dictionary<Health> {
    return (
      this.#inherited ??
      Object.fromEntries(Array.from(this.#checks, ([id, { status }]) => [id, status.health]))
    );
  }

  /** Says that all which ran when the agent started has been registered. */
  open(): void {
    this.#inherited = undefined;
  }

  hear(revision: number): void {
    this.#revisions.hear(revision);
  }

  register(registration: Registration): void {
    const { id, checks, written } = registration;
    for (const old of this.#services.get(id)?.checks ?? [])
      if (!checks.some((check) => check.id === old.id)) this.#unwatch(old.id);
    this.#services.set(id, registration);
    for (const check of checks) this.#watch(check, written.Provider);
  }

  remove(serviceId: string): void {
    for (const { id } of this.#services.get(serviceId)?.checks ?? []) this.#unwatch(id);
    this.#services.delete(serviceId);
  }

  statusOf(checkId: string): CheckStatus | undefined {
    return this.#checks.get(checkId)?.status;
  }

  updateTtl(checkId: string, outcome: Outcome): void {
    this.#record(checkId, outcome);
  }

  settled(signal: AbortSignal): Promise<void> {
    return this.#parts.node.awaitReceipt(this.#parts.allocationId, RECEIPT_PATIENCE_MS, signal);
  }

  #watch(check: RegisteredCheck, meantFor: ProviderName): void {
    const known = this.#checks.get(check.id);
    const isSame = known?.meantFor === meantFor && isEqual(known.check.probe, check.probe);
    if (!isSame) known?.routine?.cancel();
    const health =
      lookUp(this.#inherited, check.id) ??
      ((meantFor === "consul" && check.written.InitialStatus) || "pending");
    this.#checks.set(check.id, {
      check,
      meantFor,
      routine: isSame ? known.routine : this.#startProbing(check, meantFor),
      streak: known?.streak ?? { health, length: 0 },
      status: known?.status ?? {
        health,
        output: "nomad: waiting to run",
        at: this.#parts.node.world.clock.now(),
      },
    });
  }

  #unwatch(checkId: string): void {
    this.#checks.get(checkId)?.routine?.cancel();
    this.#checks.delete(checkId);
  }

  #startProbing({ id, probe, written }: RegisteredCheck, meantFor: ProviderName): Routine | undefined {
    if (!probe) return undefined;
    const { node, scope } = this.#parts;
    return new Routine({
      clock: node.world.clock,
      scope: present(scope(), "services are registered only while their allocation is run"),
      timing: written,
      attempt: (signal) => ask(node.host.prober, probe, meantFor, signal),
      report: (outcome) => this.#record(id, outcome),
    });
  }

  #record(checkId: string, outcome: Outcome): void {
    const watched = this.#checks.get(checkId);
    if (!watched) return;
    const { check, meantFor, streak: before } = watched;
    // Only Consul knows warnings.
    const result = outcome.health === "warning" && meantFor !== "consul" ? "critical" : outcome.health;
    watched.streak = extended(before, result, check.written);
    const { health } = watched.streak;
    watched.status = { at: this.#parts.node.world.clock.now(), ...outcome, health };
    this.#parts.onChecked(checkId, health !== before.health);
  }
}

async function ask(
  prober: Prober,
  probe: Probe,
  meantFor: ProviderName,
  signal: AbortSignal,
): Promise<Outcome> {
  const answer = await prober.probe(probe, signal);
  const ok = `nomad: ${probe.type} ok`;
  if (!answer) return { health: "passing", output: ok };
  const { statusCode, body } = answer;
  if (statusCode < (meantFor === "consul" ? 300 : 400)) return { health: "passing", output: ok, statusCode };
  return { health: statusCode === TOO_MANY_REQUESTS ? "warning" : "critical", output: body, statusCode };
}

// Keeps one allocation's services registered for as long as they should get traffic, and acts on their checks.
//
// What is registered follows from the tasks' records, and is worked out again at every change in them. So a new
// agent comes to the same answer as the last, and nothing depends on a step having been taken.
import { breathe, fromTimestamp, quote, type UnixNanos, unixNanos } from "@drover/base";
import { type Job, MOST_LISTED_BYTES, phaseOf, weightOf } from "@drover/model";
import type { AllocationContext } from "../allocations/context.js";
import type { ChecksStanding } from "../allocations/health.js";
import { ConsulProvider } from "../consul/provider.js";
import type { AllocationRecord } from "../store/records.js";
import * as events from "../tasks/events.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import {
  callsForRestart,
  type CheckHistory,
  type Moment,
  newHistory,
  passingSince,
  withResult,
} from "./check-history.js";
import { NativeProvider } from "./native/provider.js";
import { type Offer, offersOf, unusable } from "./offers.js";
import {
  type CheckStatus,
  providerOf,
  type RegisteredCheck,
  type Registration,
  type ServiceProvider,
} from "./provider.js";
import { ScriptChecks } from "./script-checks.js";

export interface ServicesOwner extends AllocationContext {
  readonly tasks: readonly TaskRunner[];
  /** Whether the group's own services should get traffic. */
  readonly isServing: boolean;
  /** Has the services `review`, and publishes the outcome. */
  taskChanged(): void;
  /** Restarts the tasks that run, as failed. */
  restartUnhealthy(cause: events.Happening): void;
}

/** The services of the group, or of one run of a task. */
interface Stall {
  readonly task: TaskRunner | undefined;
  /** What they were filled in from. */
  readonly basis: readonly [job: Job, isCanary: boolean, runId: string | undefined];
  readonly offers: readonly Offer[];
}

export interface WatchedCheck {
  readonly check: RegisteredCheck;
  readonly registration: Registration;
  readonly task: TaskRunner | undefined;
  history: CheckHistory;
}

export class AllocationServices {
  readonly native: NativeProvider;
  readonly #allocation: ServicesOwner;
  readonly #scripts: ScriptChecks;
  #provider: ServiceProvider;
  #stalls: readonly Stall[] = [];
  #registered = new Map<string, Registration>();
  #checks = new Map<string, WatchedCheck>();
  #problems = new Set<string>();
  #isTelling = false;

  constructor(allocation: ServicesOwner, healths: AllocationRecord["checks"] = {}) {
    const { node, assignment } = allocation;
    this.#allocation = allocation;
    this.native = new NativeProvider(
      {
        node,
        allocationId: assignment.ID,
        scope: () => allocation.scope,
        onChecked: (id, hasChanged) => this.#checked(id, hasChanged),
      },
      healths,
    );
    this.#provider = this.native;
    this.#scripts = new ScriptChecks(node.world.clock, (id, outcome) =>
      this.#provider.updateTtl(id, outcome),
    );
  }

  get checks(): (WatchedCheck & { readonly status: CheckStatus })[] {
    return [...this.#checks.values()].flatMap((watched) => {
      const status = this.#provider.statusOf(watched.check.id);
      return status ? { status, ...watched } : [];
    });
  }

  /** Of the checks that an update must wait for. A task that does not run is judged by its state instead. */
  get standing(): ChecksStanding {
    let since: UnixNanos | undefined;
    for (const { task, offers } of this.#stalls.filter(
      (one) => !one.task || phaseOf(one.task.task) !== "poststop",
    ))
      for (const offer of offers)
        for (const [i, { Name, OnUpdate }] of offer.written.Checks.entries()) {
          if (OnUpdate === "ignore") continue;
          const watched = "checks" in offer ? this.#checks.get(offer.checks[i]?.id ?? "") : undefined;
          const own = watched && passingSince(watched.history, this.#momentFor(task));
          if (!own) return { holdout: `check ${quote(Name)} of service ${quote(offer.written.Name)}` };
          if (!since || own > since) since = own;
        }
    return { passingSince: since };
  }

  review(): void {
    const { scope, tasks, isServing } = this.#allocation;
    if (!scope) return;
    this.#chooseProvider();
    this.#stalls = [undefined, ...tasks.filter(({ isRunning }) => isRunning)].map((task) =>
      this.#stallOf(task),
    );
    const offers = withinLimit(this.#stalls);
    const usable = offers.flatMap(({ task, offer }) =>
      "problem" in offer ? [] : { task, registration: offer },
    );
    this.#register(usable.filter(({ task }) => (task ? task.isUndisturbed : isServing)));
    this.native.open();

    // From here on, others are told things, and call `review` in their turn.
    const known = this.#problems;
    const problems = offers.flatMap(({ task, offer }) =>
      "problem" in offer ? { task, text: offer.problem } : [],
    );
    this.#problems = new Set(problems.map(({ text }) => text));
    this.#scripts.follow(
      scope,
      usable.flatMap(({ registration }) => registration.checks),
      tasks,
    );
    for (const { task, text } of problems) if (!known.has(text)) this.#complain(task, text);
  }

  /** Resolves once lookups reflect what is registered now, or soon in any case. */
  settled(signal: AbortSignal): Promise<void> {
    return this.#provider.settled(signal);
  }

  /** For a task that has been told to stop, before anything is done to it. */
  async seeOff(taskName: string, signal: AbortSignal): Promise<void> {
    const hadServices = this.#stalls.some(({ task, offers }) => task?.name === taskName && offers.length > 0);
    this.#allocation.taskChanged();
    await Promise.all([hadServices && this.settled(signal), this.#scripts.finish(taskName, signal)]);
  }

  /** A group has one, which an update in place can change. */
  #chooseProvider(): void {
    const { node, assignment, job, group } = this.#allocation;
    const any = group.Services[0] ?? group.Tasks.find(({ Services }) => Services.length > 0)?.Services[0];
    const consul = any && providerOf(job, any) === "consul" ? node.consul : undefined;
    if (!consul === (this.#provider === this.native)) return;
    this.#register([]);
    this.#provider = consul
      ? new ConsulProvider(consul, assignment.ID, {
          onChecked: (id, hasChanged) => this.#checked(id, hasChanged),
          onRefused: ({ instance, written }, reason) =>
            this.#complain(
              this.#allocation.tasks.find(({ name }) => name === instance.Task),
              unusable(written, reason).problem,
            ),
        })
      : this.native;
  }

  #complain(owner: TaskRunner | undefined, problem: string): void {
    const { tasks, stopping } = this.#allocation;
    // What is stopping needs no more reasons, and a failed set-up has given this one.
    if (stopping.isSet) return;
    for (const task of owner ? [owner] : tasks) if (!task.isDead) task.note(events.serviceFailure(problem));
  }

  #stallOf(task: TaskRunner | undefined): Stall {
    const { job, assignment } = this.#allocation;
    const basis = [job, assignment.DeploymentStatus?.Canary ?? false, task?.record.run?.id] as const;
    const known = this.#stalls.find((stall) => stall.task === task);
    if (known?.basis.every((part, i) => part === basis[i])) return known;
    return { task, basis, offers: offersOf(this.#allocation, task) };
  }

  #register(wanted: readonly Pick<WatchedCheck, "task" | "registration">[]): void {
    const [registered, checks] = [this.#registered, this.#checks];
    const byId = new Map(wanted.map((one) => [one.registration.id, one]));
    [this.#registered, this.#checks] = [new Map<string, Registration>(), new Map<string, WatchedCheck>()];
    for (const id of registered.keys()) if (!byId.has(id)) this.#provider.remove(id);
    for (const [id, { task, registration }] of byId) {
      if (registered.get(id) !== registration) this.#provider.register(registration);
      this.#registered.set(id, registration);
      for (const check of registration.checks) {
        const known = checks.get(check.id);
        if (!known) this.#scripts.hasten(check.id);
        const history = known?.history ?? newHistory(this.#allocation.node.world.clock.now());
        this.#checks.set(check.id, { check, registration, task, history });
      }
    }
  }

  #checked(checkId: string, hasChanged: boolean): void {
    const [watched, status] = [this.#checks.get(checkId), this.#provider.statusOf(checkId)];
    if (!watched || !status) return;
    const { check, task, history: before } = watched;
    const history = (watched.history = withResult(
      before,
      check.written,
      status.health,
      this.#momentFor(task),
    ));
    if (callsForRestart(history, check.written) && !this.#allocation.stopping.isSet) {
      const cause = events.checkUnhealthy(check.name);
      if (task) task.restart(cause, { isFailure: true });
      else this.#allocation.restartUnhealthy(cause);
    } else if (hasChanged || history.passingSince !== before.passingSince) this.#tellSoon();
  }

  /** Judging and listing go over all the checks, so results that come together are told of together. */
  #tellSoon(): void {
    const { node, scope } = this.#allocation;
    if (this.#isTelling) return;
    this.#isTelling = true;
    scope?.spawn("results", async (signal) => {
      await breathe(node.world.clock);
      this.#isTelling = false;
      if (!signal.aborted) this.#allocation.taskChanged();
    });
  }

  /** A task's check vouches for that task, and the group's for all its main ones. */
  #momentFor(owner: TaskRunner | undefined): Moment {
    const { tasks, node } = this.#allocation;
    const vouched = owner ? [owner] : tasks.filter(({ task, isDead }) => phaseOf(task) === "main" && !isDead);
    return {
      now: node.world.clock.now(),
      startedAt: vouched.every(({ isUndisturbed }) => isUndisturbed) ? lastStartOf(vouched) : undefined,
      restartedAt: lastStartOf(owner ? [] : vouched.filter(({ record }) => record.state.Restarts > 0)),
    };
  }
}

function lastStartOf(tasks: readonly TaskRunner[]): UnixNanos {
  const starts = tasks.map(({ record: { state } }) => (state.StartedAt ? fromTimestamp(state.StartedAt) : 0));
  return unixNanos(Math.max(0, ...starts));
}

/** Every report carries all that is listed, and the servers would refuse a larger one. */
function withinLimit(stalls: readonly Stall[]): { task: TaskRunner | undefined; offer: Offer }[] {
  const reason = `an allocation's services can take at most ${MOST_LISTED_BYTES >> 10} KiB in all`;
  let room = MOST_LISTED_BYTES;
  return stalls.flatMap(({ task, offers }) =>
    offers.map((offer) => {
      const weight = "instance" in offer ? weightOf(offer.instance) : 0;
      if (weight > room) return { task, offer: unusable(offer.written, reason) };
      room -= weight;
      return { task, offer };
    }),
  );
}

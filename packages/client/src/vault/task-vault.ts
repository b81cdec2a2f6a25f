// Keeps one task in possession of a valid Vault token: gets it, renews it, and replaces it before Vault ends it.
//
// Tokens are stored as they come, so a new agent goes on with the same one. Renewal goes on until the allocation
// ends, since what a task leased for the others ends with its token.
import {
  Backoff,
  DroverError,
  hasCode,
  messageOf,
  nanos,
  Notifier,
  present,
  sleep,
  toMillis,
  type UnixNanos,
  untilAborted,
  type World,
} from "@drover/base";
import { type Vault as VaultBlock, VAULT_IDENTITY, vaultIdentityOf } from "@drover/model";
import {
  awaitInstant,
  firstTerm,
  isTokenInvalid,
  logIn,
  lookUpToken,
  momentIn,
  renewedTerm,
  renewToken,
  type Term,
  type Vault,
  type VaultAuth,
  type VaultCaller,
} from "@drover/vault";
import type { TaskContext } from "../allocations/context.js";
import { derivedToken } from "../identity/derived.js";
import { Latch } from "../latch.js";
import type { VaultToken } from "../store/records.js";
import { event, tell } from "../tasks/events.js";

/** A role may hand out tokens that are all but expired. */
const LEAST_PAUSE_MS = 500;

type Grant = Pick<VaultAuth, "client_token" | "lease_duration" | "renewable">;

export class TaskVault {
  readonly block: VaultBlock;
  readonly #world: World;
  readonly #context: TaskContext;
  readonly #changes = new Notifier();
  readonly #readers = new Map<object, string>();
  #obtainedAtMs = -Infinity;
  /** Ends the present wait. */
  #nudge = new Latch();
  #isOpen = false;
  /** Of the last try, until a run has been told of it. */
  #refusal: string | undefined;
  /** The last that was logged. */
  #problem = "";

  constructor(world: World, context: TaskContext, block: VaultBlock) {
    this.block = block;
    this.#world = world;
    this.#context = context;
  }

  /** The latest, even if it has expired. */
  get token(): string | undefined {
    return this.#held?.token;
  }

  get caller(): VaultCaller {
    return { token: this.token ?? "", namespace: this.block.Namespace };
  }

  /** Throws if the node has none. */
  get api(): Vault {
    const { vault } = this.#context.allocation.node;
    if (vault) return vault.api;
    throw new DroverError("invalid", "this node has no Vault: set enabled = true in its vault block");
  }

  get isTold(): boolean {
    return this.#held?.isTold ?? true;
  }

  markTold(token: string): void {
    this.#revise(token, { isTold: true });
  }

  /** Resolves once there is a token for a run to start with. It waits out an outage, and throws for a refusal. */
  async prepare(signal: AbortSignal): Promise<void> {
    this.#refusal = undefined;
    this.#open();
    if (this.#isValid) return;
    this.#nudge.set();
    await this.#changes.until(() => this.#isValid || this.#refusal !== undefined, signal);
    // A login is also refused while Vault cannot fetch the cluster's keys, so it is worth another run. But an
    // allocation that was lost has no rights left, and its poststop task would hold up those that wait for its room.
    const code = this.#context.allocation.stopping.isSet ? "invalid" : "forbidden";
    if (!this.#isValid) throw new DroverError(code, `failed to derive vault token: ${this.#refusal}`);
  }

  /** Takes over the token that an earlier agent got, whatever has become of the task. */
  resume(): void {
    if (this.#held) this.#open();
  }

  #open(): void {
    if (this.#isOpen) return;
    this.#isOpen = true;
    present(this.#context.allocation.scope, "tasks run in a scope").spawn("vault", (signal) =>
      this.#keep(signal),
    );
  }

  until(holds: () => boolean, signal: AbortSignal): Promise<void> {
    return this.#changes.until(holds, signal);
  }

  /** For a token that a request was refused for. Vault has the same words for any token that a request names. */
  async suspect(token: string, signal: AbortSignal): Promise<void> {
    const isGone = await lookUpToken(this.api, { ...this.caller, token }, undefined, signal).then(
      () => false,
      isTokenInvalid,
    );
    if (!isGone || token !== this.token) return;
    const now = this.#world.clock.now();
    this.#revise(token, { term: { fullLife: nanos(0), endsAt: now, dueAt: now, next: "replace" } });
    this.#nudge.set();
  }

  /** Notes the token that a template's query was last put with, or with undefined that it has ended. */
  noteReader(reader: object, token: string | undefined): void {
    if (token === undefined) this.#readers.delete(reader);
    else this.#readers.set(reader, token);
    this.#changes.notify();
  }

  get haveReadersCaughtUp(): boolean {
    return [...this.#readers.values()].every((token) => token === this.token);
  }

  async #keep(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(this.#world, { firstMs: 250, maxMs: 10_000 });
    for (;;) {
      const nudge = (this.#nudge = new Latch());
      let wait: (patient: AbortSignal) => Promise<void>;
      try {
        const dueAt = await this.#tend(signal);
        backoff.reset();
        this.#problem = "";
        wait = (patient) => (dueAt === undefined ? untilAborted(patient) : this.#rest(dueAt, patient));
      } catch (error) {
        signal.throwIfAborted();
        this.#complain(error);
        wait = (patient) => backoff.wait(patient);
      }
      await nudge.interrupts(signal, wait);
      signal.throwIfAborted();
    }
  }

  async #rest(dueAt: UnixNanos, signal: AbortSignal): Promise<void> {
    const { clock } = this.#world;
    await Promise.all([sleep(clock, LEAST_PAUSE_MS, signal), awaitInstant(clock, dueAt, signal)]);
    const held = this.#held;
    // The wall's clock may have been set back.
    if (held?.term && !this.#isDue(held.term))
      this.#revise(held.token, { term: { ...held.term, dueAt: clock.now() } });
  }

  /** Does what is due, and gives when more will be, if ever. */
  async #tend(signal: AbortSignal): Promise<UnixNanos | undefined> {
    const { State } = this.#context.record.state;
    const mayLapse = this.block.AllowTokenExpiration;
    const held = this.#held;
    if (held?.term?.next === "renew" && this.#isDue(held.term) && !mayLapse)
      await this.#renew(held, held.term, signal);

    const term = this.#held?.term;
    const isEnding = mayLapse ? !this.#isValid : !held || (term?.next === "replace" && this.#isDue(term));
    if (isEnding && (State === "dead" || (State === "running" && mayLapse))) return undefined;
    if (isEnding || (!this.#isValid && State === "pending")) await this.#obtain(signal);
    return this.#held?.term?.[mayLapse ? "endsAt" : "dueAt"];
  }

  async #renew({ token }: VaultToken, term: Term, signal: AbortSignal): Promise<void> {
    const moment = momentIn(this.#world);
    try {
      const grant = await renewToken(this.api, this.caller, term.fullLife, signal);
      this.#revise(token, { term: renewedTerm(term, grant, moment) });
    } catch (error) {
      if (signal.aborted || hasCode(error, "unavailable")) throw error;
      this.#world.log.warn(
        { problem: messageOf(error) },
        "Vault will not renew the task's token; replacing it",
      );
      this.#revise(token, { term: { ...term, next: "replace" } });
    }
  }

  async #obtain(signal: AbortSignal): Promise<void> {
    const { task } = this.#context;
    const { clock } = this.#world;
    const earlyMs = this.#obtainedAtMs + LEAST_PAUSE_MS - clock.monotonicMs();
    if (earlyMs > 0) await sleep(clock, earlyMs, signal);
    const isOwn = vaultIdentityOf(task) !== undefined;
    const grant = await (isOwn ? this.#logIn(signal) : this.#derive(signal));
    this.#obtainedAtMs = clock.monotonicMs();
    const moment = momentIn(this.#world);
    const others = this.#all.filter(
      (one) => one.task !== task.Name || !one.term || one.term.endsAt > moment.now,
    );
    const token = {
      task: task.Name,
      token: grant.client_token,
      namespace: this.block.Namespace,
      isOwn,
      isTold: false,
    };
    this.#store([...others, grant.lease_duration > 0 ? { term: firstTerm(grant, moment), ...token } : token]);
  }

  async #logIn(signal: AbortSignal): Promise<Grant> {
    const { api, block } = this;
    const { allocation, task } = this.#context;
    const jwt = await allocation.tokens.signOnce(
      { task: task.Name, name: VAULT_IDENTITY, service: "" },
      signal,
    );
    return logIn(api, { namespace: block.Namespace, role: block.Role, jwt }, signal);
  }

  async #derive(signal: AbortSignal): Promise<Grant> {
    const { Token, TTL, IsRenewable } = await derivedToken(this.#context, "vault", signal);
    return { client_token: Token, lease_duration: toMillis(TTL) / 1000, renewable: IsRenewable };
  }

  #complain(error: unknown): void {
    const problem = messageOf(error);
    if (problem !== this.#problem)
      this.#world.log.warn({ problem }, "cannot get or renew a Vault token; retrying");
    this.#problem = problem;
    const { State } = this.#context.record.state;
    if (State === "pending" && !hasCode(error, "unavailable")) this.#refusal = problem;
    else if (State !== "dead" && !this.#isValid)
      tell(this.#context, event("Vault", `Waiting for a Vault token: ${problem}`));
    this.#changes.notify();
  }

  get #all(): readonly VaultToken[] {
    const { node, assignment } = this.#context.allocation;
    return node.store.vault.tokens.get(assignment.ID) ?? [];
  }

  get #held(): VaultToken | undefined {
    return this.#all.findLast(({ task }) => task === this.#context.task.Name);
  }

  get #isValid(): boolean {
    const held = this.#held;
    return held !== undefined && (!held.term || held.term.endsAt > this.#world.clock.now());
  }

  #isDue({ dueAt }: Term): boolean {
    return dueAt <= this.#world.clock.now();
  }

  #revise(token: string, changes: Partial<VaultToken>): void {
    this.#store(this.#all.map((one) => (one.token === token ? { ...one, ...changes } : one)));
  }

  #store(tokens: readonly VaultToken[]): void {
    const { node, assignment } = this.#context.allocation;
    node.store.vault.tokens.set(assignment.ID, tokens);
    this.#changes.notify();
  }
}

// A node's tie to the cluster: a conversation with one server after another, for as long as it runs.
import type { Gateway, OperationName, Request } from "@drover/api";
import { Backoff, DroverError, explain, Notifier, present, type World, toMillis } from "@drover/base";
import type { AllocationReport, Petition, Ruling } from "@drover/model";
import {
  type ClaimReply,
  type ClaimRequest,
  type DerivationRequest,
  type Lease,
  MOST_OPEN_CLAIMS,
  MOST_OPEN_DERIVATIONS,
  MOST_OPEN_PETITIONS,
  MOST_OPEN_SIGNINGS,
  type Network,
  streamFrom,
  streamOperation,
  type TokenReply,
  type TokenRequest,
} from "@drover/rpc";
import { RemoteGateway } from "@drover/rpc/gateway";
import { Latch } from "../latch.js";
import { converse, type Member } from "./conversation.js";
import { Outbox } from "./outbox.js";
import { Patience } from "./patience.js";
import { Questions } from "./questions.js";
import { ServerList } from "./server-list.js";

export interface ClientWorld extends World {
  readonly network: Pick<Network, "connect">;
}

export interface Contact {
  readonly server: string;
  readonly lease: Lease;
  /** On the monotonic clock. */
  readonly atMs: number;
  /** Counted from the asking, since the leader counts from when it heard, and its answer may have been long on the way. */
  readonly lapsesAtMs: number;
}

/** A way to read from the server that holds the session, which heartbeats show to be alive and to have a leader. */
export interface Line {
  readonly gateway: Pick<Gateway, "answer">;
  /** Aborts when that session ends. */
  readonly signal: AbortSignal;
}

export class Session {
  readonly #world: ClientWorld;
  readonly #servers: ServerList;
  readonly #outbox: Outbox;
  readonly #patience = new Patience();
  readonly #petitions = new Questions<Petition, Ruling>(MOST_OPEN_PETITIONS);
  readonly #signings = new Questions<TokenRequest, TokenReply>(MOST_OPEN_SIGNINGS);
  readonly #derivations = new Questions<DerivationRequest, TokenReply>(MOST_OPEN_DERIVATIONS);
  readonly #claims = new Questions<ClaimRequest, ClaimReply>(MOST_OPEN_CLAIMS);
  readonly #backoff: Backoff;
  readonly #hellos = new Notifier();
  readonly #leases = new Notifier();
  readonly #rumours = new Notifier();
  /** What has gone wrong with each server since the last lease. */
  readonly #problems = new Map<string, string>();
  #contact: Contact | undefined;
  #line: Line | undefined;

  constructor(world: ClientWorld, servers: readonly string[]) {
    this.#world = world;
    this.#servers = new ServerList(world.random, servers);
    this.#outbox = new Outbox(world.clock);
    this.#backoff = new Backoff(world, { firstMs: 20, maxMs: 2000 });
  }

  get servers(): readonly string[] {
    return this.#servers.known;
  }

  get lastContact(): Contact | undefined {
    return this.#contact;
  }

  get problems(): readonly string[] {
    return [...this.#problems.values()];
  }

  /** It reaches the servers sooner or later, unless a later one for the same allocation does. */
  report(report: AllocationReport): void {
    this.#outbox.put(report);
  }

  /** Resolves once the servers have an allocation's latest report, or have been behind for too long. */
  awaitReceipt(allocationId: string, patienceMs: number, signal: AbortSignal): Promise<void> {
    return this.#outbox.awaitReceipt(allocationId, patienceMs, signal);
  }

  /** Waits for as long as it takes to reach the leader. */
  petition(petition: Petition, signal: AbortSignal): Promise<Ruling> {
    return this.#petitions.ask(petition, signal);
  }

  /** Waits for as long as it takes to reach a server. */
  sign(request: TokenRequest, signal: AbortSignal): Promise<TokenReply> {
    return this.#signings.ask(request, signal);
  }

  /** The same, for the leader. */
  derive(request: DerivationRequest, signal: AbortSignal): Promise<TokenReply> {
    return this.#derivations.ask(request, signal);
  }

  /** Waits for as long as it takes to reach the leader. */
  claim(request: ClaimRequest, signal: AbortSignal): Promise<ClaimReply> {
    return this.#claims.ask(request, signal);
  }

  /** On a connection of its own, so that a large answer holds up no heartbeat. */
  async *askNode(
    { name: Name, params: Params, body: Body, credentials: Credentials }: Request<OperationName<"node">>,
    signal: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    if (!this.#contact) throw new DroverError("unavailable", "This client cannot reach any server.");
    const connection = this.#world.network.connect(this.#contact.server);
    try {
      yield* streamFrom(connection, streamOperation, { Name, Params, Body, Credentials }, signal);
    } finally {
      connection.close();
    }
  }

  async line(signal: AbortSignal): Promise<Line> {
    while (!this.#line) await this.#leases.next(signal);
    return this.#line;
  }

  hearOf(servers: readonly string[]): void {
    this.#servers.hearOf(servers);
    this.#rumours.notify();
  }

  helloChanged(): void {
    this.#hellos.notify();
  }

  registered(signal: AbortSignal): Promise<void> {
    return this.#leases.until(() => this.#contact !== undefined, signal);
  }

  async nextContact(signal: AbortSignal): Promise<Contact> {
    await this.#leases.next(signal);
    return present(this.#contact, "a lease is kept before it is announced");
  }

  /** Ends only when the signal aborts. */
  async run(member: Member, signal: AbortSignal): Promise<void> {
    for (;;) {
      const server = this.#servers.next();
      if (server === undefined) {
        await this.#rumours.next(signal);
        continue;
      }
      // A new connection each time, since the last may be to a peer that froze.
      const connection = this.#world.network.connect(server);
      // It connects by itself, when it is first used, so that a large answer holds up no heartbeat.
      const gateway = new RemoteGateway(this.#world, () => [server]);
      const ended = new Latch();
      const line = { gateway, signal: ended.signal };
      await converse(
        {
          world: this.#world,
          connection,
          member,
          outbox: this.#outbox,
          patience: this.#patience,
          petitions: this.#petitions,
          signings: this.#signings,
          derivations: this.#derivations,
          claims: this.#claims,
          hellos: this.#hellos,
          onLease: (lease, count, askedAtMs) => {
            this.#line = line;
            this.#renew(server, lease, count, askedAtMs);
          },
        },
        signal,
      ).catch((error: unknown) => this.#complain(server, error));
      this.#line = undefined;
      ended.set();
      gateway.close();
      connection.close();
      await this.#backoff.wait(signal);
    }
  }

  #renew(server: string, lease: Lease, count: number, askedAtMs: number): void {
    if (count === 1) this.#world.log.info({ server }, "registered with the cluster");
    // Not at the first lease: a session that fails just after its hello must not be retried at full speed.
    else this.#backoff.reset();
    this.#problems.clear();
    this.#servers.learn(lease.Servers);
    const lapsesAtMs = askedAtMs + toMillis(lease.TTL);
    this.#contact = { server, lease, atMs: this.#world.clock.monotonicMs(), lapsesAtMs };
    this.#leases.notify();
  }

  #complain(server: string, error: unknown): void {
    const problem = explain(error);
    if (this.#problems.get(server) !== problem)
      this.#world.log.warn({ server, problem }, "no session; retrying");
    this.#problems.set(server, problem);
  }
}

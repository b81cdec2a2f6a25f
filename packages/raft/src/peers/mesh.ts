// Streams to the other servers of the cluster. Each server dials all that it knows of, and uses the
// newest stream to a peer, whoever opened it. Messages go to ids, never to addresses: an address may
// have passed to another server.
import {
  Backoff,
  childOf,
  DroverError,
  hasCode,
  isAbort,
  messageOf,
  sleep,
  untilAborted,
} from "@drover/base";
import { ConnectionRefused, type Endpoint, endpoint, type wire, TurnedAway } from "@drover/rpc";
import type { Profile } from "../core/membership.js";
import type { Message } from "../core/messages.js";
import { Link } from "./link.js";
import { Exchange, fromEnvelope, toEnvelope } from "./methods.js";
import type { Surroundings } from "./surroundings.js";

/** The same on every server, whatever its tuning, since each counts on the others' beats. */
const BEAT_MS = 1000;

export interface MeshOwner {
  greeting(): wire.RaftGreeting.$Properties;
  /** Rejects if the greeting is not from another server of this cluster. */
  recognize(greeting: wire.RaftGreeting): Promise<Profile>;
  /** Whether the sender has missed a recovery of this cluster. */
  isBehind(greeting: wire.RaftGreeting): boolean;
  connected(peer: Profile): void;
  /** Nothing is listening there. */
  refused(address: string): void;
  received(from: string, message: Message): void;
}

export class Mesh {
  readonly #around: Surroundings;
  readonly #owner: MeshOwner;
  /** Oldest first. */
  #links: Link[] = [];
  readonly #dialing = new Map<string, AbortController>();
  /** By address: ends the pause before the next dial. */
  readonly #pauses = new Map<string, AbortController>();

  constructor(around: Surroundings, owner: MeshOwner) {
    this.#around = around;
    this.#owner = owner;
    around.scope.spawn("beats", (signal) => this.#beat(signal));
  }

  get endpoint(): Endpoint {
    return endpoint(Exchange, async (stream, caller) => {
      const { controller, release } = childOf(caller.signal);
      const link = new Link(stream, () => controller.abort());
      await Promise.race([this.#converse(link, { dialed: false }), untilAborted(controller.signal)]).finally(
        release,
      );
    });
  }

  /** The servers that have been heard from lately. */
  get reachable(): Profile[] {
    return this.#links.flatMap(({ peer, silentBeats }) =>
      peer && silentBeats * BEAT_MS < 6 * this.#around.tuning.electionMs ? [peer] : [],
    );
  }

  reaches(id: string): boolean {
    return this.reachable.some((peer) => peer.id === id);
  }

  send(to: string, message: Message): void {
    this.#links.findLast(({ peer }) => peer?.id === to)?.send(toEnvelope(message));
  }

  hangUp(): void {
    for (const link of this.#links) link.close();
  }

  /** Keeps a stream open to each of these addresses, and dials no other. */
  dial(addresses: ReadonlySet<string>): void {
    const { scope } = this.#around;
    for (const [address, controller] of this.#dialing) {
      if (addresses.has(address)) continue;
      controller.abort();
      this.#dialing.delete(address);
    }
    for (const address of addresses) {
      if (this.#dialing.has(address)) continue;
      const { controller, release } = childOf(scope.signal);
      this.#dialing.set(address, controller);
      scope.spawn(`dial ${address}`, () => this.#redial(address, controller.signal).finally(release));
    }
  }

  async #redial(address: string, signal: AbortSignal): Promise<void> {
    const { world, network, tuning } = this.#around;
    const maxMs = 2 * tuning.electionMs;
    // A retry is what tells a dead leader from a broken stream, so the first comes almost at once. After a
    // refusal there is no hurry: the server will dial this one when it returns.
    const [eager, idle] = [
      new Backoff(world, { firstMs: 4, maxMs }),
      new Backoff(world, { firstMs: maxMs / 2, maxMs }),
    ];
    let complaint: string | undefined;
    while (!signal.aborted) {
      const { controller, release } = childOf(signal);
      const connection = network.connect(address);
      const link = new Link(connection.open(Exchange, controller.signal), () => controller.abort());
      let backoff = eager;
      try {
        await this.#converse(link, { dialed: true });
      } catch (error) {
        const isTurnedAway = error instanceof TurnedAway;
        if (isTurnedAway) backoff = idle;
        else if (error instanceof ConnectionRefused) {
          this.#owner.refused(address);
          // While a stream from there looks alive, the refusal proves nothing, and the next one is needed soon.
          if (!this.reachable.some(({ raftAddress }) => raftAddress === address)) backoff = idle;
        }
        const isRoutine = hasCode(error, "unavailable") || isAbort(error, controller.signal);
        const level = isRoutine && !isTurnedAway ? "debug" : "warn";
        if (!signal.aborted && complaint !== messageOf(error))
          world.log[level]({ address, err: error }, "no stream to a server");
        complaint = messageOf(error);
      }
      link.close();
      release();
      connection.close();
      if (link.peer) eager.reset();
      await this.#pause(address, backoff, signal);
    }
  }

  async #pause(address: string, backoff: Backoff, signal: AbortSignal): Promise<void> {
    const { controller, release } = childOf(signal);
    this.#pauses.set(address, controller);
    await backoff.wait(controller.signal).catch(() => {});
    if (this.#pauses.get(address) === controller) this.#pauses.delete(address);
    release();
  }

  /** The dialer greets first: the other end may only then learn which cluster it is in. */
  async #converse(link: Link, { dialed }: { dialed: boolean }): Promise<void> {
    const others = (): Link[] => this.#links.filter((other) => other !== link);
    this.#links.push(link);
    try {
      if (dialed) link.send({ greeting: this.#owner.greeting() });
      for await (const envelope of link.stream) {
        link.silentBeats = 0;
        if (link.peer) {
          const message = fromEnvelope(envelope);
          if (message) this.#owner.received(link.peer.id, message);
          continue;
        }
        if (!envelope.greeting) throw new DroverError("invalid", "A Raft stream must open with a greeting.");
        // It is about to be refused, and only a greeting makes it stand down. Others would take one for a welcome.
        if (!dialed && this.#owner.isBehind(envelope.greeting))
          link.send({ greeting: this.#owner.greeting() });
        const peer = await this.#owner.recognize(envelope.greeting);
        if (!dialed) link.send({ greeting: this.#owner.greeting() });
        link.peer = peer;
        this.#links = [...others(), link];
        this.#owner.connected(peer);
        // Only a stream of its own, redialed when it ends, tells this server that the peer has died.
        this.#pauses.get(peer.raftAddress)?.abort();
      }
    } finally {
      this.#links = others();
    }
  }

  async #beat(signal: AbortSignal): Promise<never> {
    const { world, tuning } = this.#around;
    for (;;) {
      await sleep(world.clock, BEAT_MS, signal);
      for (const link of this.#links) {
        // After an outage TCP can take minutes to try again. A new connection does so at once.
        if (++link.silentBeats * BEAT_MS >= 10 * tuning.electionMs) link.close();
        else if (link.peer) link.send({});
      }
    }
  }
}

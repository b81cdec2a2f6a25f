// Keeps a server in touch with the other regions. It greets every one of their servers in turn, and each greeting
// tells both sides of all that the other knows.
import { DroverError, explain, Notifier, quote, withDeadline, type World } from "@drover/base";
import { type Member, plainMember, type Raft } from "@drover/raft";
import {
  ANY_REGION,
  call,
  type Endpoint,
  forwardToRegion,
  greetRegion,
  identifyServer,
  type Method,
  type Network,
  streamFromRegion,
  unaryEndpoint,
  type wire,
} from "@drover/rpc";
import { RemoteGateway } from "@drover/rpc/gateway";
import type { ServerOptions } from "../context.js";
import { Atlas } from "./atlas.js";

const ROUND_MS = 5000;
const PATIENCE_MS = 3000;

export interface RegionOptions {
  /** Raft addresses to join, of which any may turn out to be another region's. */
  readonly join: readonly string[];
  /** The region whose ACLs, namespaces and pools hold everywhere. Empty for this one. */
  readonly authoritative: string;
  readonly replicationToken: string;
  /** Who was known before a restart. */
  readonly memory: { read(): Promise<readonly Member[]>; write(members: readonly Member[]): Promise<void> };
}

interface Parts extends World {
  readonly network: Network;
  readonly raft: Pick<Raft<unknown>, "status">;
  readonly options: Pick<ServerOptions, "self" | "regions">;
}

export class Federation {
  readonly atlas: Atlas;
  readonly #parts: Parts;
  readonly #gateways = new Map<string, RemoteGateway>();
  readonly #news = new Notifier();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.atlas = new Atlas(parts.options.self.region);
  }

  get endpoint(): Endpoint {
    return unaryEndpoint(greetRegion, (greeting) => {
      this.#learn(greeting);
      return this.#greeting();
    });
  }

  /** Undefined if this server's region is the authoritative one. */
  get authority(): string | undefined {
    const { self, regions } = this.#parts.options;
    return regions?.authoritative && regions.authoritative !== self.region
      ? regions.authoritative
      : undefined;
  }

  gatewayTo(region: string): RemoteGateway {
    const { clock, network } = this.#parts;
    const gateway =
      this.#gateways.get(region) ??
      new RemoteGateway(
        { clock, network: { connect: (address) => network.connect(address, region) } },
        () => this.atlas.serversOf(region),
        {
          forward: forwardToRegion,
          stream: streamFromRegion,
          failure: `No path to region ${quote(region)}: none of its servers answers.`,
        },
      );
    this.#gateways.set(region, gateway);
    return gateway;
  }

  /** Takes a Raft address. False if the server there is of this region. */
  async join(address: string, signal: AbortSignal): Promise<boolean> {
    const member = plainMember(await this.#ask(address, ANY_REGION, identifyServer, {}, signal));
    if (member.region === this.#parts.options.self.region) return false;
    await this.#greet(member, signal);
    return true;
  }

  async run({ join, memory }: RegionOptions, signal: AbortSignal): Promise<never> {
    const { clock, log } = this.#parts;
    const strangers = new Set(join);
    const remembered = await memory.read();
    this.atlas.hear(remembered, clock.monotonicMs());
    let stored = JSON.stringify(remembered);
    try {
      for (;;) {
        await Promise.allSettled([
          ...Array.from(strangers, (address) =>
            this.join(address, signal).then(() => strangers.delete(address)),
          ),
          ...this.atlas.all.map(({ member }) => this.#greet(member, signal)),
        ]);
        this.atlas.expire(clock.monotonicMs());
        const members = this.atlas.all.map(({ member }) => member).sort((a, b) => (a.id < b.id ? -1 : 1));
        if (stored !== (stored = JSON.stringify(members)))
          await memory
            .write(members)
            .catch((err: unknown) => log.warn({ err }, "could not store the other regions' servers"));
        await this.#rest(strangers.size > 0, signal);
      }
    } finally {
      for (const gateway of this.#gateways.values()) gateway.close();
    }
  }

  /** Until the next round, or until there is somebody new. A region that is alone runs no timer. */
  async #rest(isLooking: boolean, signal: AbortSignal): Promise<void> {
    const { clock } = this.#parts;
    let isDue = false;
    const due = (): void => {
      isDue = true;
      this.#news.notify();
    };
    const cancel = isLooking || this.atlas.all.length > 0 ? clock.after(ROUND_MS, due) : undefined;
    await this.#news
      .until(() => isDue || this.atlas.all.some(({ answers }) => answers === undefined), signal)
      .finally(cancel);
  }

  async #greet(member: Member, signal: AbortSignal): Promise<void> {
    try {
      const answer = await this.#ask(member.rpcAddress, member.region, greetRegion, this.#greeting(), signal);
      this.#learn(answer);
      if (answer.sender.region === member.region) this.atlas.mark(member, true);
      else this.atlas.forget((one) => one.member.id === member.id);
    } catch (error) {
      if (
        !signal.aborted &&
        this.atlas.all.some((one) => one.member.id === member.id && one.answers !== false)
      )
        this.#parts.log.warn(
          { server: member.name, region: member.region, problem: explain(error) },
          "a server of another region does not answer",
        );
      this.atlas.mark(member, false);
      throw error;
    }
  }

  #greeting(): wire.RegionGreeting.$Properties {
    const { raft, options } = this.#parts;
    const { selfId, members } = raft.status;
    return {
      sender: { id: selfId, ...options.self },
      members: [...members],
      others: this.atlas.all.filter(({ answers }) => answers).map(({ member }) => member),
    };
  }

  #learn({ sender, members, others }: wire.RegionGreeting): void {
    if (!sender?.region || !sender.rpcAddress)
      throw new DroverError("invalid", "The greeting names no sender.");
    const nowMs = this.#parts.clock.monotonicMs();
    // One that has yet to join its own region knows less of it than others may have told.
    if (members.length > 0) this.atlas.settle(sender.region, members.map(plainMember), nowMs);
    this.atlas.hear([sender, ...others].map(plainMember), nowMs);
    this.#news.notify();
  }

  async #ask<Out, In>(
    address: string,
    region: string,
    method: Method<Out, unknown, never, In>,
    request: Out,
    signal: AbortSignal,
  ): Promise<In> {
    const { clock, network } = this.#parts;
    const connection = network.connect(address, region);
    const reason = (): Error => new DroverError("unavailable", `${address} did not answer in time.`);
    try {
      return await withDeadline({ clock, signal, timeoutMs: PATIENCE_MS, reason }, (inTime) =>
        call(connection, method, request, inTime),
      );
    } finally {
      connection.close();
    }
  }
}

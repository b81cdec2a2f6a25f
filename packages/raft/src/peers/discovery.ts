// How a server comes to be in a cluster. It meets the servers that it was told of, and those that they
// know. If one is in a cluster, it joins that; otherwise they found one together.
import { DroverError, isAbort, messageOf, Notifier, quote, withDeadline } from "@drover/base";
import { call, type Endpoint, unaryEndpoint, type wire } from "@drover/rpc";
import type { Member, RaftOptions } from "../contract.js";
import { plainMember } from "../core/entry.js";
import type { Profile } from "../core/membership.js";
import type { StateFile } from "../storage/state-file.js";
import { Acquaintances } from "./acquaintances.js";
import { Founding } from "./founding.js";
import type { Surroundings } from "./mesh.js";
import { Meet } from "./methods.js";

/** Each distinct warning is given once, and only this many are remembered. */
const MAX_WARNINGS = 256;

type Greeting = wire.RaftGreeting;

export interface DiscoveryOwner {
  readonly self: Profile;
  members(): readonly Member[];
  /** Whether this server is a member and knows its leader, and so has nobody to look for. */
  settled(): boolean;
  founded(members: readonly Member[]): void;
  /** `addresses` has changed. */
  learned(): void;
}

export class Discovery {
  readonly #around: Surroundings;
  readonly #options: Pick<RaftOptions, "bootstrapExpect" | "join">;
  readonly #state: StateFile;
  readonly #owner: DiscoveryOwner;
  readonly #founding: Founding;
  readonly #acquaintances = new Acquaintances();
  readonly #warned = new Set<string>();
  readonly #news = new Notifier();
  #hasNews = false;

  constructor(around: Surroundings, options: RaftOptions, state: StateFile, owner: DiscoveryOwner) {
    this.#around = around;
    this.#options = options;
    this.#state = state;
    this.#owner = owner;
    this.#founding = new Founding({
      self: owner.self,
      bootstrapExpect: options.bootstrapExpect,
      state,
      random: around.world.random,
      meet: (addresses, request) => this.#meet(addresses, request),
      warn: (text) => this.#warn(text),
    });
  }

  get endpoint(): Endpoint {
    return unaryEndpoint(Meet, async (greeting) => {
      if ((await this.#learn(greeting)) === undefined && greeting.asksPledge)
        await this.#founding.pledge(greeting);
      return this.greeting();
    });
  }

  /** Where the other servers of this one's cluster are, or may be. */
  get addresses(): Set<string> {
    if (!this.#clusterId) return new Set();
    if (this.#owner.settled()) this.#acquaintances.keepOnlyMoved(this.#owner.members());
    return this.#known;
  }

  greeting(): wire.RaftGreeting.$Properties {
    return {
      sender: this.#owner.self,
      clusterId: this.#clusterId,
      bootstrapExpect: this.#options.bootstrapExpect,
      addresses: [...this.#known],
      founding: this.#founding.underWay,
      pledgedTo: this.#state.synced.pledgedTo?.id,
    };
  }

  async recognize(greeting: Greeting): Promise<Profile> {
    const objection = greeting.clusterId ? await this.#learn(greeting) : "The sender is in no cluster.";
    if (objection !== undefined) throw new DroverError("conflict", objection);
    return plainMember(greeting.sender);
  }

  /** Looks for other servers whenever this one needs them. Rejects if `maxAttempts` find none. */
  async run(signal: AbortSignal): Promise<never> {
    const { addresses, intervalMs, maxAttempts } = this.#options.join;
    // The first look is always taken: it tells of servers that have formed a cluster apart from this one.
    for (let failures = 0, first = true; ; first = false) {
      this.#hasNews = false;
      if (first || !this.#owner.settled()) await this.#look();
      const alone = !this.#clusterId && this.#acquaintances.addresses.length === 0;
      if (alone && addresses.length > 0) {
        if (++failures === maxAttempts) throw gaveUp(addresses, failures);
        this.#around.world.log.info({ addresses, retryInMs: intervalMs }, "found no server to join yet");
      }
      // Those who have met and are not yet members are about to be, and should not sit out a long interval.
      const eager = !alone && !this.#owner.members().some(({ id }) => id === this.#owner.self.id);
      await this.#pause(eager ? Math.min(intervalMs, this.#around.tuning.electionMs) : intervalMs, signal);
    }
  }

  get #clusterId(): string {
    return this.#state.synced.clusterId;
  }

  get #known(): Set<string> {
    const known = new Set(this.#acquaintances.addresses);
    for (const { id, raftAddress } of this.#owner.members())
      if (id !== this.#owner.self.id) known.add(raftAddress);
    known.delete(this.#owner.self.raftAddress);
    return known;
  }

  async #look(): Promise<void> {
    const addresses = [...this.#options.join.addresses, ...this.#acquaintances.addresses];
    const founders = await this.#founding.attempt(addresses);
    if (!founders) return;
    this.#around.world.log.info({ servers: founders.map(({ name }) => name) }, "formed a new cluster");
    this.#owner.founded(founders);
  }

  async #meet(addresses: readonly string[], request: { asksPledge: boolean }): Promise<Greeting[]> {
    const { signal } = this.#around.scope;
    const own = { ...this.greeting(), ...request };
    const met = new Map<string, Greeting>();
    const meet = async (address: string): Promise<void> => {
      const greeting = await this.#ask(address, own, signal);
      if (!greeting || greeting.sender?.id === this.#owner.self.id) return;
      const objection = await this.#learn(greeting);
      if (objection === undefined) met.set(greeting.sender.id, greeting);
      else this.#warn(objection);
    };
    await Promise.all([...new Set(addresses)].map(meet));
    signal.throwIfAborted();
    return [...met.values()];
  }

  async #ask(
    address: string,
    own: wire.RaftGreeting.$Properties,
    signal: AbortSignal,
  ): Promise<Greeting | undefined> {
    const { world, network, tuning } = this.#around;
    const connection = network.connect(address);
    const reason = (): Error => new DroverError("unavailable", `${address} did not answer in time.`);
    try {
      const deadline = { clock: world.clock, signal, timeoutMs: 4 * tuning.electionMs, reason };
      return await withDeadline(deadline, (limited) => call(connection, Meet, own, limited));
    } catch (error) {
      if (!isAbort(error, signal))
        world.log.debug({ address, reason: messageOf(error) }, "could not meet a server");
      return undefined;
    } finally {
      connection.close();
    }
  }

  /** Takes in what a greeting tells, or says why its sender cannot share a cluster with this server. */
  async #learn({ sender, clusterId, bootstrapExpect, addresses }: Greeting): Promise<string | undefined> {
    const { self } = this.#owner;
    if (!sender?.id || !sender.raftAddress) return "The greeting names no sender.";
    const both = `Servers ${quote(self.name)} and ${quote(sender.name)}`;
    if (sender.id === self.id) return `${both} have the same id.`;
    if (sender.region !== self.region) return `${both} are in different regions.`;
    if (clusterId && !this.#clusterId)
      await this.#state.update((state) =>
        state.clusterId ? undefined : { clusterId, pledgedTo: undefined },
      );
    if (clusterId && clusterId !== this.#clusterId) return `${both} belong to different clusters.`;
    const expected = this.#options.bootstrapExpect;
    if (!this.#clusterId && bootstrapExpect > 0 && expected > 0 && bootstrapExpect !== expected)
      this.#warn(
        `${both} differ in bootstrap_expect (${expected} and ${bootstrapExpect}), and will not form a cluster.`,
      );

    this.#note(sender.raftAddress, sender.id);
    for (const address of addresses) this.#note(address);
    this.#owner.learned();
    return undefined;
  }

  #note(address: string, id?: string): void {
    if (address === this.#owner.self.raftAddress || !this.#acquaintances.note(address, id)) return;
    this.#hasNews ||= !this.#clusterId;
    this.#news.notify();
  }

  async #pause(delayMs: number, signal: AbortSignal): Promise<void> {
    let due = false;
    const cancel = this.#around.world.clock.after(delayMs, () => {
      due = true;
      this.#news.notify();
    });
    await this.#news.until(() => due || this.#hasNews, signal).finally(cancel);
  }

  #warn(text: string): void {
    if (this.#warned.has(text) || this.#warned.size >= MAX_WARNINGS) return;
    this.#warned.add(text);
    this.#around.world.log.warn(text);
  }
}

function gaveUp(addresses: readonly string[], attempts: number): DroverError {
  return new DroverError(
    "unavailable",
    `Found no server to join at ${addresses.join(", ")} in ${attempts} attempts.`,
    { hint: "Check retry_join, which takes the servers' serf ports, or raise retry_max." },
  );
}

// How a server comes to be in a cluster. It meets the servers that it was told of, and those that they
// know. If one is in a cluster, it joins that; otherwise they found one together.
import { DroverError, hasCode, messageOf, Notifier, quote } from "@drover/base";
import { ConnectionRefused, type Endpoint, unaryEndpoint, type wire, TurnedAway } from "@drover/rpc";
import type { JoinOutcome, Member, RaftOptions } from "../contract.js";
import { plainMember } from "../core/entry.js";
import type { Profile } from "../core/membership.js";
import type { StateFile } from "../storage/state-file.js";
import type { Storage } from "../storage/storage.js";
import { Acquaintances } from "./acquaintances.js";
import { Founding } from "./founding.js";
import { ask, Meet } from "./methods.js";
import { Recoveries, wasLeftOut } from "./recoveries.js";
import { fetchRootKey } from "./root-keys.js";
import type { Surroundings } from "./surroundings.js";

/** Each distinct warning is given once, and only this many are remembered. */
const MAX_WARNINGS = 256;

type Greeting = wire.RaftGreeting;

export interface DiscoveryOwner {
  readonly self: Profile;
  members(): readonly Member[];
  /** Whether this server is a member and knows its leader, and so has nobody to look for. */
  settled(): boolean;
  hasLeader(): boolean;
  /** The cluster's, as far as this server has applied. */
  featureLevel(): number;
  /** Whether this server was removed, and wants nothing to do with the others. */
  hasLeft(): boolean;
  leave(): void;
  /** Ends every stream, so that each peer is greeted anew. */
  hangUp(): void;
  founded(members: readonly Member[]): void;
  /** `addresses` has changed. */
  learned(): void;
}

export class Discovery {
  readonly recoveries: Recoveries;
  readonly #around: Surroundings;
  readonly #options: Pick<RaftOptions, "bootstrapExpect" | "join">;
  readonly #storage: Storage;
  readonly #state: StateFile;
  readonly #owner: DiscoveryOwner;
  readonly #founding: Founding;
  readonly #acquaintances = new Acquaintances();
  readonly #warned = new Set<string>();
  readonly #news = new Notifier();
  #hasNews = false;

  constructor(around: Surroundings, options: RaftOptions, storage: Storage, owner: DiscoveryOwner) {
    const { state, keystore } = storage;
    this.#around = around;
    this.#options = options;
    this.#storage = storage;
    this.#state = state;
    this.#owner = owner;
    this.#founding = new Founding({
      self: owner.self,
      bootstrapExpect: options.bootstrapExpect,
      state,
      keystore,
      random: around.world.random,
      meet: (addresses, request) => this.#meet(addresses, request),
      warn: (text) => this.#warn(text),
    });
    this.recoveries = new Recoveries(around, storage, {
      hasLeft: () => owner.hasLeft(),
      meet: (address) => this.#meet([address], { asksPledge: false }),
      standDown: () => {
        this.#warn(wasLeftOut(owner.self.name));
        owner.leave();
      },
      caughtUp: () => owner.hangUp(),
    });
    for (const address of state.synced.contacts) this.#note(address);
  }

  get endpoint(): Endpoint {
    return unaryEndpoint(Meet, async (greeting) => {
      // Any other objection the sender finds for itself, in the answer.
      const refusal = this.#owner.hasLeft() ? this.#farewell : this.#tooOld(greeting);
      if (refusal !== undefined) throw new DroverError("conflict", refusal);
      if ((await this.#learn(greeting)) === undefined && greeting.asksPledge)
        await this.#founding.pledge(greeting);
      return this.greeting();
    });
  }

  /** Where the other servers of this one's cluster are, or may be. */
  get addresses(): Set<string> {
    if (!this.#clusterId || this.#owner.hasLeft()) return new Set();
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
      holdsRootKey: this.#storage.keystore.holds(this.#clusterId),
      hasLeader: this.#owner.hasLeader(),
      recoveries: this.#state.synced.recoveries,
      imposedIds: this.#state.synced.imposed.map(({ id }) => id),
    };
  }

  async recognize(greeting: Greeting): Promise<Profile> {
    const objection = greeting.clusterId ? await this.#learn(greeting) : "The sender is in no cluster.";
    if (objection !== undefined) throw new DroverError("conflict", objection);
    return plainMember(greeting.sender);
  }

  join(addresses: readonly string[]): Promise<JoinOutcome[]> {
    const own = this.greeting();
    return Promise.all(
      addresses.map((address) =>
        this.#greet(address, own).then(
          () => ({ address, failure: undefined }),
          (error: unknown) => ({ address, failure: whyNotJoined(error) }),
        ),
      ),
    );
  }

  /** Looks for other servers whenever this one needs them. Rejects if `maxAttempts` find none. */
  async run(signal: AbortSignal): Promise<never> {
    const { addresses, intervalMs, maxAttempts } = this.#options.join;
    // The first look is always taken: it tells of servers that have formed a cluster apart from this one.
    for (let failures = 0, first = true; ; first = false) {
      this.#hasNews = false;
      if (first || !(this.#owner.settled() || this.#owner.hasLeft())) await this.#look();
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

  get #farewell(): string {
    return `Server ${quote(this.#owner.self.name)} has left its cluster. Restart it, or run "server join" on it.`;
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
      try {
        const greeting = await this.#greet(address, own);
        if (greeting) met.set(greeting.sender.id, greeting);
      } catch (error) {
        if (error instanceof TurnedAway || hasCode(error, "conflict", "forbidden")) this.#warn(error.message);
        else this.#around.world.log.debug({ address, reason: messageOf(error) }, "could not meet a server");
      }
    };
    await Promise.all([...new Set(addresses)].map(meet));
    signal.throwIfAborted();
    return [...met.values()];
  }

  /** The greeting of the server there, unless that is this one. Rejects if the two cannot share a cluster. */
  async #greet(address: string, own: wire.RaftGreeting.$Properties): Promise<Greeting | undefined> {
    const greeting = await ask(this.#around, address, Meet, own);
    if (greeting.sender?.id === this.#owner.self.id) return undefined;
    const objection = await this.#learn(greeting);
    if (objection !== undefined) throw new DroverError("conflict", objection);
    return greeting;
  }

  /** Takes in what a greeting tells, or says why its sender cannot share a cluster with this server. */
  async #learn(greeting: Greeting): Promise<string | undefined> {
    const { sender, clusterId, bootstrapExpect, addresses } = greeting;
    if (sender?.raftAddress) await this.recoveries.heed(greeting);
    if (clusterId && this.#objection(greeting) === undefined) await this.#enter(greeting);
    // Entering takes time, in which another cluster may have been met.
    const objection = this.#objection(greeting);
    if (objection !== undefined) return objection;
    const expected = this.#options.bootstrapExpect;
    if (!this.#clusterId && bootstrapExpect > 0 && expected > 0 && bootstrapExpect !== expected)
      this.#warn(
        `${this.#both(sender)} differ in bootstrap_expect (${expected} and ${bootstrapExpect}), and will not form a cluster.`,
      );

    this.#note(sender.raftAddress, sender.id);
    for (const address of addresses) this.#note(address);
    this.#owner.learned();
    return undefined;
  }

  #objection(greeting: Greeting): string | undefined {
    const { sender, clusterId } = greeting;
    const { self } = this.#owner;
    if (this.#owner.hasLeft()) return this.#farewell;
    if (!sender?.id || !sender.raftAddress) return "The greeting names no sender.";
    const both = this.#both(sender);
    if (sender.id === self.id) return `${both} have the same id.`;
    if (sender.region !== self.region) return `${both} are in different regions, and so share no log.`;
    if (clusterId && this.#clusterId && clusterId !== this.#clusterId)
      return `${both} belong to different clusters.`;
    const lead = this.recoveries.leadOf(greeting);
    return lead === 0 ? this.#tooOld(greeting) : wasLeftOut(lead > 0 ? self.name : sender.name);
  }

  /** A member that has been downgraded is let through, to find out from the log and stop. */
  #tooOld({ sender }: Greeting): string | undefined {
    const level = this.#owner.featureLevel();
    const isStranger =
      sender?.region === this.#owner.self.region && !this.#owner.members().some(({ id }) => id === sender.id);
    if (!isStranger || sender.featureLevel >= level) return undefined;
    return `Server ${quote(sender.name)} supports feature level ${sender.featureLevel}, and the cluster is at ${level}. Upgrade it before it joins.`;
  }

  #both({ name }: { readonly name: string }): string {
    return `Servers ${quote(this.#owner.self.name)} and ${quote(name)}`;
  }

  /** Takes on the sender's cluster, unless this server has another. The key comes first. */
  async #enter({ sender, clusterId, holdsRootKey, recoveries }: Greeting): Promise<void> {
    if (holdsRootKey && !this.#storage.keystore.holds(clusterId))
      await fetchRootKey(this.#around, this.#storage, { address: sender.raftAddress, clusterId });
    if (this.#clusterId) return;
    await this.#state.update((state) =>
      state.clusterId ? undefined : { clusterId, recoveries, pledgedTo: undefined },
    );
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

function whyNotJoined(error: unknown): string {
  const isClear = error instanceof ConnectionRefused || hasCode(error, "conflict", "forbidden");
  return isClear ? error.message : `No server answered there: is that its serf port? (${messageOf(error)})`;
}

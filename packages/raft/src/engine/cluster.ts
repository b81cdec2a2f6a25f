// Connects the core to the other servers: finds them, keeps streams to them, and tells a leader who they are.
import { type Endpoint, identifyServer, unaryEndpoint } from "@drover/rpc";
import type { JoinOutcome } from "../contract.js";
import type { Leader } from "../core/leader.js";
import type { Profile } from "../core/membership.js";
import { Discovery } from "../peers/discovery.js";
import { Mesh } from "../peers/mesh.js";
import { rootKeyEndpoint } from "../peers/root-keys.js";
import type { Parts } from "./parts.js";

export class Cluster {
  readonly mesh: Mesh;
  readonly #parts: Parts;
  readonly #self: Profile;
  readonly #discovery: Discovery;
  #introducedTo: Leader | undefined;

  constructor(parts: Parts) {
    const { core, options, storage } = parts;
    this.#parts = parts;
    this.#self = { ...options.self, id: core.id };
    this.#discovery = new Discovery(parts, options, storage, {
      self: this.#self,
      members: () => core.log.membership.members,
      settled: () =>
        core.leaderId !== undefined && core.log.membership.members.some(({ id }) => id === core.id),
      hasLeader: () => core.leaderId !== undefined,
      featureLevel: () => core.policy.featureLevel,
      hasLeft: () => core.hasLeft,
      leave: () => parts.act(() => core.leave()),
      hangUp: () => this.mesh.hangUp(),
      founded: (members) => parts.act(() => core.found(members)),
      learned: () => parts.act(() => this.redial()),
    });
    this.mesh = new Mesh(parts, {
      greeting: () => this.#discovery.greeting(),
      recognize: (greeting) => this.#discovery.recognize(greeting),
      isBehind: (greeting) => this.#discovery.recoveries.leadOf(greeting) < 0,
      received: (from, message) => parts.act(() => core.receive(from, message)),
      connected: (peer) =>
        parts.act(() => {
          core.leader?.autopilot.welcome(peer);
          core.peerConnected(peer.id);
        }),
      refused: (address) =>
        parts.act(() => {
          for (const { id, raftAddress } of core.log.membership.members)
            if (raftAddress === address && !this.mesh.reaches(id)) core.peerGone(id);
        }),
    });
  }

  get endpoints(): Endpoint[] {
    return [
      this.#discovery.endpoint,
      this.mesh.endpoint,
      rootKeyEndpoint(this.#parts.storage),
      unaryEndpoint(identifyServer, () => this.#self),
    ];
  }

  discover(signal: AbortSignal): Promise<never> {
    return this.#discovery.run(signal);
  }

  seekLeftOut(signal: AbortSignal): Promise<never> {
    return this.#discovery.recoveries.seekLeftOut(signal);
  }

  join(addresses: readonly string[]): Promise<JoinOutcome[]> {
    this.#parts.act(() => (this.#parts.core.hasLeft = false));
    return this.#discovery.join(addresses);
  }

  /** Follows a change of members or of leader. */
  redial(): void {
    this.mesh.dial(this.#discovery.addresses);
    if (this.#parts.core.hasLeft) this.mesh.hangUp();
  }

  /** A new leader has missed the greetings that came before its term. */
  introduceToNewLeader(): void {
    if (this.#parts.core.leader !== this.#introducedTo) this.introduce();
  }

  /** Now and then too, since a server can be taken for dead and removed without its stream breaking. */
  introduce(): void {
    this.#introducedTo = this.#parts.core.leader;
    for (const profile of [...this.mesh.reachable, this.#self]) this.#introducedTo?.autopilot.notice(profile);
  }
}

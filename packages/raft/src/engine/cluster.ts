// Connects the core to the other servers: finds them, keeps streams to them, and tells a leader who they are.
import type { Endpoint } from "@drover/rpc";
import type { Leader } from "../core/leader.js";
import type { Profile } from "../core/membership.js";
import { Discovery } from "../peers/discovery.js";
import { Mesh } from "../peers/mesh.js";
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
    this.#discovery = new Discovery(parts, options, storage.state, {
      self: this.#self,
      members: () => core.log.membership.members,
      settled: () =>
        core.leaderId !== undefined && core.log.membership.members.some(({ id }) => id === core.id),
      founded: (members) => parts.act(() => core.found(members)),
      learned: () => this.redial(),
    });
    this.mesh = new Mesh(parts, {
      greeting: () => this.#discovery.greeting(),
      recognize: (greeting) => this.#discovery.recognize(greeting),
      received: (from, message) => parts.act(() => core.receive(from, message)),
      connected: (peer) =>
        parts.act(() => {
          core.leader?.admit(peer);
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
    return [this.#discovery.endpoint, this.mesh.endpoint];
  }

  discover(signal: AbortSignal): Promise<never> {
    return this.#discovery.run(signal);
  }

  /** Follows a change of members or of leader. */
  redial(): void {
    this.mesh.dial(this.#discovery.addresses);
  }

  /** A new leader has missed the greetings that came before its term. */
  introduce(): void {
    const { leader } = this.#parts.core;
    if (leader === this.#introducedTo) return;
    this.#introducedTo = leader;
    for (const profile of [...this.mesh.reachable, this.#self]) leader?.admit(profile);
  }
}

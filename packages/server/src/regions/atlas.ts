// What one server knows of the other regions. It is no part of the replicated state, so a backup that is restored
// elsewhere calls nobody.
import { compareText } from "@drover/base";
import type { Member } from "@drover/raft";

/** Far more than any federation has. */
const MOST_SERVERS = 512;
const FORGOTTEN_AFTER_MS = 72 * 3_600_000;

export interface Foreigner {
  readonly member: Member;
  /** Undefined until it has been greeted. */
  answers: boolean | undefined;
  heardAtMs: number;
}

export class Atlas {
  readonly #ownRegion: string;
  #known: Foreigner[] = [];

  constructor(ownRegion: string) {
    this.#ownRegion = ownRegion;
  }

  get all(): readonly Foreigner[] {
    return this.#known;
  }

  /** With this server's own. */
  get regions(): string[] {
    return [...new Set([this.#ownRegion, ...this.#known.map(({ member }) => member.region)])].sort(
      compareText,
    );
  }

  /** RPC addresses, those that answer first. */
  serversOf(region: string): string[] {
    return this.#known
      .filter(({ member }) => member.region === region)
      .sort((a, b) => Number(a.answers === false) - Number(b.answers === false))
      .map(({ member }) => member.rpcAddress);
  }

  /** A region's own word on who is in it. */
  settle(region: string, members: readonly Member[], nowMs: number): void {
    if (region === this.#ownRegion) return;
    const before = new Map(this.#known.map((one) => [`${one.member.id} ${one.member.rpcAddress}`, one]));
    const own = members
      .filter((member) => member.region === region)
      .map((member) => ({
        answers: undefined,
        ...before.get(`${member.id} ${member.rpcAddress}`),
        member,
        heardAtMs: nowMs,
      }));
    this.#known = [...this.#known.filter(({ member }) => member.region !== region), ...own].slice(
      0,
      MOST_SERVERS,
    );
  }

  /** Anyone else's word counts only for a region of which no server answers. */
  hear(members: readonly Member[], nowMs: number): void {
    for (const member of members) {
      const isSettled = this.#known.some(
        (one) =>
          one.member.region === member.region && (one.answers || one.member.rpcAddress === member.rpcAddress),
      );
      if (!isSettled && member.region !== this.#ownRegion && this.#known.length < MOST_SERVERS)
        this.#known.push({ member, answers: undefined, heardAtMs: nowMs });
    }
  }

  mark({ rpcAddress }: Member, answers: boolean): void {
    for (const one of this.#known) if (one.member.rpcAddress === rpcAddress) one.answers = answers;
  }

  forget(isGone: (one: Foreigner) => boolean): void {
    this.#known = this.#known.filter((one) => !isGone(one));
  }

  expire(nowMs: number): void {
    this.forget(({ heardAtMs }) => nowMs - heardAtMs > FORGOTTEN_AFTER_MS);
  }
}

import { wire } from "@drover/rpc";
import type { Member } from "../contract.js";

/** Stored and sent as these numbers. */
export const COMMAND = 0;
export const MEMBERSHIP = 1;

export interface Position {
  readonly index: number;
  readonly term: number;
}

export interface Entry extends Position {
  readonly kind: number;
  readonly data: Uint8Array;
}

/** What a snapshot stands for: the log up to a position. */
export interface SnapshotHeader extends Position {
  /** A term by which that position had been committed. No leader of an earlier term can be trusted to hold it. */
  readonly commitTerm: number;
  readonly members: readonly Member[];
}

/** Roughly what an entry costs in memory, so that a bound on bytes also bounds a run of tiny entries. */
export function weightOf(entry: Entry): number {
  return entry.data.length + 256;
}

export function encodeMembers(members: readonly Member[]): Uint8Array {
  return wire.RaftMembership.encode({ members: [...members] }).finish();
}

export function decodeMembers(data: Uint8Array): Member[] {
  return wire.RaftMembership.decode(data).members.map(plainMember);
}

/** Decoded messages keep their defaults on a prototype, which neither a spread nor a thread's port copies. */
export function plainMember(decoded: wire.RaftMember.$Properties): Member {
  const { id, name, region, datacenter, raftAddress, rpcAddress, build, featureLevel, voter } =
    decoded as Member;
  return { id, name, region, datacenter, raftAddress, rpcAddress, build, featureLevel, voter };
}

export function plainHeader({ index, term, commitTerm, members }: wire.RaftSnapshotHeader): SnapshotHeader {
  return { index, term, commitTerm, members: members.map(plainMember) };
}

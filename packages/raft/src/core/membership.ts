// Majorities, and which change of membership comes next.
import type { Member } from "../contract.js";

/** A member as it describes itself: whether it votes is not for it to say. */
export type Profile = Omit<Member, "voter">;

export function isVoter(members: readonly Member[], id: string): boolean {
  return members.some((member) => member.id === id && member.voter);
}

/** The highest value that a majority of the voters has reached. */
export function majorityValue(members: readonly Member[], valueOf: (id: string) => number): number {
  const values: number[] = [];
  for (const { id, voter } of members) if (voter) values.push(valueOf(id));
  return values.sort((a, b) => b - a)[values.length >> 1] ?? 0;
}

export function hasMajority(members: readonly Member[], agrees: (id: string) => boolean): boolean {
  let lead = 0;
  for (const { id, voter } of members) if (voter) lead += agrees(id) ? 1 : -1;
  return lead > 0;
}

export interface Health {
  answers(id: string): boolean;
  caughtUp(id: string): boolean;
}

/**
 * The membership one step closer to the servers that have been seen, or nothing if no step is due.
 * A step adds or removes at most one voter, so that majorities before and after it overlap.
 */
export function nextMembership(
  members: readonly Member[],
  seen: Iterable<Profile>,
  health: Health,
): Member[] | undefined {
  for (const profile of seen) {
    const known = members.find(({ id }) => id === profile.id);
    if (known && describes(profile, known)) continue;
    if (known) return members.with(members.indexOf(known), { ...profile, voter: known.voter });
    // A new id at a member's address is that server with its folder emptied. It has forgotten its votes
    // and its log, so the old member goes and the new one starts as a learner.
    const replaced = members.find(({ raftAddress }) => raftAddress === profile.raftAddress);
    if (!replaced) return [...members, { ...profile, voter: false }];
    if (!health.answers(replaced.id)) return members.filter((member) => member !== replaced);
  }
  const ready = members.find(({ id, voter }) => !voter && health.caughtUp(id));
  return ready && members.with(members.indexOf(ready), { ...ready, voter: true });
}

export function describes(profile: Profile, member: Member): boolean {
  return (Object.keys(member) as (keyof Member)[]).every(
    (field) => field === "voter" || profile[field] === member[field],
  );
}

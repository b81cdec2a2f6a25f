// What the servers support, and what may be asked of the cluster at its present feature level.
import { compareText, DroverError, quote } from "@drover/base";
import type { LevelNeed } from "@drover/model";
import type { ServerContext } from "../context.js";

type Parts = Pick<ServerContext, "raft" | "state">;

/** The highest level that every server supports, learners included. */
export function commonLevel({ raft, state }: Parts): number {
  const levels = raft.status.members.map(({ featureLevel }) => featureLevel);
  return levels.length === 0 ? state.level : Math.min(...levels);
}

/** That of the next entry. A new cluster has no way back to keep open, so its first raises the level. */
export function levelInForce(parts: Parts): number {
  const { level, history } = parts.state;
  return history.names.length === 0 ? Math.max(level, commonLevel(parts)) : level;
}

export function highestLevel({ raft, state }: Parts): number {
  return Math.max(state.level, ...raft.status.members.map(({ featureLevel }) => featureLevel));
}

/** A sentence that names them. Undefined if no server is below the level. */
export function describeLaggards({ raft }: Parts, level: number): string | undefined {
  const behind = raft.status.members
    .filter(({ featureLevel }) => featureLevel < level)
    .sort((a, b) => compareText(a.name, b.name))
    .map(({ name, build, featureLevel }) => `${quote(name)} (${build}, level ${featureLevel})`);
  return behind.length === 0 ? undefined : `These servers are behind: ${behind.join(", ")}.`;
}

/** Why the cluster cannot take what needs `level` yet, if it cannot. */
export function describeShortfall(parts: Parts, { level, field }: LevelNeed): string | undefined {
  const { state } = parts;
  if (level <= levelInForce(parts)) return undefined;
  const why =
    describeLaggards(parts, level) ??
    (state.isLevelHeld
      ? "The level is held back."
      : "It rises once every server has been healthy for a while.");
  return `${quote(field)} needs feature level ${level}, and the cluster is at level ${state.level}. ${why}`;
}

export function requireLevel(parts: Parts, need: LevelNeed): void {
  const shortfall = describeShortfall(parts, need);
  if (shortfall)
    throw new DroverError("conflict", shortfall, { hint: '"operator upgrade status" says what is next.' });
}

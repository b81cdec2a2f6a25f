import { hasCode, sleep } from "@drover/base";
import {
  type CommandBody,
  type CommandResult,
  type CommandType,
  encodeEntry,
  type RequestTag,
  resultOf,
  type Verdict,
} from "@drover/fsm";
import type { ServerContext } from "../context.js";
import { notLeading } from "../leader-route.js";
import { commonLevel, levelInForce } from "../upgrades/levels.js";

const HANDOVER_PAUSE_MS = 20;

/**
 * Resolves once the command has been applied here, and rejects with its refusal. "unavailable" and
 * "outcome-unknown" mean that the term is over.
 */
export type Commit = <T extends CommandType>(
  type: T,
  body: CommandBody<T>,
  request?: RequestTag,
) => Promise<{ index: number; result: CommandResult<T> }>;

/** What a leader's duties are given. It ends with the term. */
export interface Term extends ServerContext {
  readonly signal: AbortSignal;
  readonly commit: Commit;
}

export function committer(
  { raft, state, clock, random, meter }: ServerContext,
  term: number,
  signal: AbortSignal,
): Commit {
  async function propose(type: CommandType, body: unknown, request: RequestTag | null): Promise<Verdict> {
    while (!signal.aborted) {
      const parts = { raft, state };
      const level = Math.max(levelInForce(parts), type === "level.raise" ? commonLevel(parts) : 0);
      const entry = { level, type, at: clock.now(), seed: random.uuid(), request, body };
      try {
        const startMs = clock.monotonicMs();
        const verdict = await raft.propose(term, encodeEntry(entry));
        meter.sample("nomad.raft.commitTime").add(clock.monotonicMs() - startMs);
        meter.counter("nomad.raft.apply").add(1);
        return verdict;
      } catch (error) {
        if (!hasCode(error, "unavailable")) throw error;
        // A leader takes nothing while it hands over, and leads on if that fails.
        await sleep(clock, HANDOVER_PAUSE_MS, signal).catch(() => {});
      }
    }
    throw notLeading();
  }

  return async (type, body, request) => {
    const verdict = (request && state.verdictOn(request)) ?? (await propose(type, body, request ?? null));
    return { index: verdict.index, result: resultOf(verdict) as CommandResult<typeof type> };
  };
}

/** Whether `error` only says that the term ended under a commit. */
export function isDeposal(error: unknown): boolean {
  return hasCode(error, "unavailable", "outcome-unknown");
}

// The leader's part in a restore. The backup goes through the log a slice at a time, unseen by queries, and
// one last entry swaps it in. So a restore is as atomic and as safe as any other write.
import { BACKUP_SILENCE_MS } from "@drover/api";
import { damaged, decodeSlice, type Meta, readArchive, requireLevel } from "@drover/archive";
import { DroverError, pack, politely, Queue, unlessAborted, withDeadline } from "@drover/base";
import { findBrokenReference, isHeader, type Slice, type Tables } from "@drover/fsm";
import { notLeading } from "../leader-route.js";
import { isDeposal, type Term } from "../leadership/commit.js";
import type { Reign } from "../leadership/reign.js";
import { adoptDataKeys, holdsDataKeys, holdsVariables } from "./secrets.js";
import { levelInForce } from "../upgrades/levels.js";

/** Few, since other writes queue behind them. */
const MOST_SLICES_IN_FLIGHT = 4;
const AGAIN = "Restore it again.";

interface RestoreOptions {
  /** For a backup whose root key is lost. */
  readonly WithoutVariables: boolean;
}

/** One at a time. Gives the index of the restored state. */
export async function restore(
  reign: Reign,
  archive: AsyncIterable<Uint8Array>,
  options: RestoreOptions,
): Promise<number> {
  const { term } = reign;
  const { compression, commit, log } = term;
  let meta: Meta;
  try {
    meta = await readArchive(compression.decompress(whileFlowing(term, archive)), async (found, slices) => {
      requireLevel(found, levelInForce(term));
      await stage(term, found, slices, options);
      return found;
    });
    await requireSound(term);
  } catch (error) {
    await dropStaged(term);
    if (!term.signal.aborted) throw error;
    throw new DroverError("unavailable", "Nothing was restored: the leader changed.", { hint: AGAIN });
  }

  try {
    const { index } = await reign.withoutDuties(() => commit("restore.swap", null));
    log.warn({ snapshot: meta.ID, saved: meta.Drover.Created, index }, "restored a snapshot");
    return index;
  } catch (error) {
    if (!isDeposal(error)) throw error;
    const message = "The snapshot may or may not have been restored: the leader changed.";
    throw new DroverError("outcome-unknown", message, { hint: AGAIN });
  }
}

/** Drops what a restore has left unfinished. If the term ends first, the next leader does. */
export async function dropStaged({ state, commit }: Term): Promise<void> {
  if (!state.isStaging) return;
  await commit("restore.drop", null).catch((error: unknown) => {
    if (!isDeposal(error)) throw error;
  });
}

async function stage(
  term: Term,
  meta: Meta,
  slices: AsyncIterable<Uint8Array>,
  { WithoutVariables }: RestoreOptions,
): Promise<void> {
  const inFlight = new Queue<Promise<unknown>>();
  // They wait until it is known whether any variable needs them.
  const dataKeys: Slice[] = [];
  let isBegun = false;
  try {
    for await (const bytes of slices) {
      const record: unknown = decodeSlice(bytes);
      if (!isBegun) {
        if (!isHeader(record) || record.level > levelInForce(term))
          throw damaged("its header cannot be read");
        const IsOwn = meta.Drover.ClusterID === term.raft.status.clusterId;
        await term.commit("restore.begin", { Header: record, IsOwn });
        isBegun = true;
        continue;
      }
      const slice = record as Slice;
      if (holdsDataKeys(slice)) dataKeys.push(slice);
      if (holdsDataKeys(slice) || (WithoutVariables && holdsVariables(slice))) continue;
      const staged = term.commit("restore.stage", { Slice: bytes });
      // Its failure is met in its turn.
      staged.catch(() => {});
      inFlight.push(staged);
      if (inFlight.size === MOST_SLICES_IN_FLIGHT) await inFlight.shift();
    }
    while (inFlight.size > 0) await inFlight.shift();
  } finally {
    // A straggler must not land in the next restore.
    while (inFlight.size > 0) await inFlight.shift()?.catch(() => {});
  }
  for (const slice of await adoptDataKeys(term, dataKeys, stagedTables(term)))
    await term.commit("restore.stage", { Slice: pack(slice) });
}

/** Once swapped in, a broken reference would stop every server, and again at each start. */
async function requireSound(term: Term): Promise<void> {
  const problem = await politely(term.clock, findBrokenReference(stagedTables(term)), term.signal);
  if (problem !== undefined) throw damaged(problem);
}

function stagedTables({ state }: Term): Tables {
  // Only a later leader drops them.
  if (!state.stagedTables) throw notLeading();
  return state.stagedTables;
}

/** Gives up on a sender that has stalled, and at the end of the term. */
async function* whileFlowing(
  { clock, signal }: Term,
  archive: AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  const chunks = archive[Symbol.asyncIterator]();
  const reason = (): Error =>
    new DroverError(
      "invalid",
      `Nothing was restored: the upload stood still for ${BACKUP_SILENCE_MS / 1000} s.`,
    );
  for (;;) {
    const next = await withDeadline({ clock, signal, timeoutMs: BACKUP_SILENCE_MS, reason }, (inTime) =>
      unlessAborted(chunks.next(), inTime),
    );
    if (next.done) return;
    yield next.value;
  }
}

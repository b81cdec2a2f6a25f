// What the rest of the code takes for granted of the tables, for those that come from a user's file.
import { quote } from "@drover/base";
import { jobKey, jobVersionKey, volumeKey } from "@drover/model";
import { activeKey } from "./commands/keyring.js";
import type { Tables } from "./tables/tables.js";

const ROWS_BETWEEN_PAUSES = 2000;

/** Describes the first row that refers to a missing one. The tables must not change during its pauses. */
export function* findBrokenReference(tables: Tables): Generator<void, string | undefined> {
  let rows = 0;
  for (const problem of judgeRows(tables)) {
    if (problem !== false) return problem;
    if (++rows % ROWS_BETWEEN_PAUSES === 0) yield;
  }
  return undefined;
}

function* judgeRows(tables: Tables): Iterable<string | false> {
  const { jobs, jobVersions, summaries, allocations, variables, dataKeys } = tables;
  const named = (name: unknown): string => quote(String(name));
  for (const head of jobs.scan()) {
    yield !jobVersions.peek(jobVersionKey(head)) && `the job ${named(head.JobID)} lacks its current version`;
    yield !summaries.peek(jobKey(head)) && `the job ${named(head.JobID)} lacks its summary`;
  }
  for (const one of allocations.scan())
    yield !jobVersions.peek(jobVersionKey(one)) && `the allocation ${named(one.ID)} lacks its job`;
  for (const { Path, Encrypted } of variables.scan())
    yield !!Encrypted && !dataKeys.peek(Encrypted.KeyID) && `the variable ${named(Path)} lacks its data key`;
  for (const { ID, PluginID } of tables.csiVolumes.scan())
    yield !tables.csiPlugins.peek(PluginID) && `the volume ${named(ID)} lacks its plugin`;
  for (const claim of tables.volumeClaims.scan())
    yield !tables.csiVolumes.peek(volumeKey(claim)) && `a claim lacks its volume ${named(claim.VolumeID)}`;
  yield dataKeys.size > 0 && !activeKey(tables) && "none of its data keys is active";
}

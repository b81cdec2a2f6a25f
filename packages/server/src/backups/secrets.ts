// The variables and data keys of a backup, on their way in. A cluster has one root key for life, so data keys
// are wrapped anew; that takes the root key of the backup's cluster, unless no variable needs them.
import { DroverError, hasCode } from "@drover/base";
import type { Slice, Tables } from "@drover/fsm";
import { type DataKey, rootKeyFile } from "@drover/model";
import type { ServerContext } from "../context.js";
import { rewrap } from "../keyring/wrapping.js";

const [VARIABLES, DATA_KEYS] = ["variables", "dataKeys"] satisfies (keyof Tables)[];

export const holdsVariables = ({ table }: Slice): boolean => table === VARIABLES;
export const holdsDataKeys = ({ table }: Slice): boolean => table === DATA_KEYS;

/** The slices under this cluster's root key. If that cannot be, and no variable in `staged` needs them, none. */
export async function adoptDataKeys(
  context: ServerContext,
  slices: readonly Slice[],
  staged: Tables,
): Promise<Slice[]> {
  const keysIn = ({ rows }: Slice): readonly DataKey[] => rows as readonly DataKey[];
  const adopted: Slice[] = [];
  try {
    for (const slice of slices) {
      const rows: DataKey[] = [];
      for (const key of keysIn(slice)) rows.push(await adopt(context, key));
      adopted.push({ ...slice, rows });
    }
    return adopted;
  } catch (error) {
    if (!hasCode(error, "conflict", "unreadable")) throw error;
    const keys = slices.flatMap(keysIn);
    if (keys.some(({ KeyID }) => staged.variables.count("key", KeyID) > 0)) throw error;
    const signer = keys.find(({ Signing }) => Signing);
    if (signer)
      context.log.warn(
        { file: rootKeyFile(signer.ClusterID) },
        "without the snapshot's root key, its signing keys are replaced: running tasks' tokens fail until their next renewal or restart",
      );
    const tokens = staged.aclTokens.size;
    if (tokens > 0)
      context.log.warn(
        { tokens },
        "without the snapshot's root key, its tokens work, but their secrets cannot be shown",
      );
    return [];
  }
}

async function adopt({ raft, keyring, random, options }: ServerContext, key: DataKey): Promise<DataKey> {
  const refusal = (problem: string): DroverError =>
    new DroverError(
      "conflict",
      `The snapshot's variables need the root key of the cluster that it was saved from, and ${rootKeyFile(key.ClusterID)} ${problem} on ${options.self.name}, the leader.`,
      {
        hint: "Put that cluster's own file there on each server, and restore again. If it is lost, -without-variables (in the API, ?without_variables) restores all the rest.",
      },
    );
  const theirs = await raft.rootKey(key.ClusterID);
  if (!theirs) throw refusal("is missing or damaged");
  await keyring.load();
  const ours = keyring.root();
  try {
    return rewrap(key, theirs, ours, random);
  } catch (error) {
    throw hasCode(error, "unreadable") ? refusal("is another key") : error;
  }
}

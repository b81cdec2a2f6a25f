// What an operator does with backups. These pass no time: give them to the clock, or let them run.
import type { OperationName, Request } from "@drover/api";
import { type Dictionary, mapValues } from "@drover/base";
import type { SimulatedCluster } from "./cluster.js";
import type { ServerMachine } from "./server-machine.js";

export interface SavedBackup {
  /** Of the state that it holds. */
  readonly index: number;
  readonly chunks: readonly Uint8Array[];
  /** The files that were in the server's `keystore/`. */
  readonly rootKeys: ReadonlyMap<string, readonly Uint8Array[]>;
}

export async function saveBackup(
  at: ServerMachine,
  { stale = false, token = "" } = {},
): Promise<SavedBackup> {
  const backup = await at.gateway.save(
    requestFor("snapshots.save", { stale }, token),
    new AbortController().signal,
  );
  const chunks: Uint8Array[] = [];
  for await (const chunk of backup.chunks) chunks.push(chunk);
  const rootKeys = new Map([...at.files].filter(([path]) => path.startsWith("keystore/")));
  return { index: backup.Index, chunks, rootKeys };
}

/** Gives the index of the restored state. */
export async function restoreBackup(
  at: ServerMachine,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  { signal = new AbortController().signal, WithoutVariables = false, token = "" } = {},
): Promise<number> {
  async function* upload(): AsyncIterable<Uint8Array> {
    yield* chunks;
  }
  const request = requestFor("snapshots.restore", { without_variables: WithoutVariables }, token);
  return at.gateway.restore(request, upload(), signal);
}

function requestFor<N extends OperationName>(name: N, flags: Dictionary<boolean>, Token: string): Request<N> {
  return {
    name,
    params: mapValues(flags, String),
    body: new Uint8Array(),
    credentials: { Token, Source: "operator" },
  };
}

/** Only another cluster's servers need them. */
export function copyRootKeys({ rootKeys }: SavedBackup, to: readonly ServerMachine[]): void {
  for (const { files } of to) for (const [path, content] of rootKeys) files.set(path, content);
}

export async function wipeServers(cluster: SimulatedCluster): Promise<void> {
  for (const server of cluster.servers) server.wipe();
  for (const server of cluster.servers) server.start();
  await cluster.until("a new cluster", () => cluster.servers.every(({ isUp }) => isUp));
}

import { existsSync } from "node:fs";
import { gzip, type Meta, saveFile, verifyArchive } from "@drover/archive";
import { DroverError, quote, systemClock, toMillis } from "@drover/base";
import { interruption } from "../agents/interruption.js";
import { clusterCommand, type Session } from "../cluster/cluster-command.js";
import { lacking, toggle, UsageError } from "../command-line/flags.js";
import type { Terminal } from "../terminal/terminal.js";
import { rootKeyOf, withFile } from "./snapshot-file.js";

export const command = clusterCommand({
  args: ["[file | -]"],
  details:
    "The file appears only once it is whole and verified; - is standard output. To restore its variables and " +
    "signing keys on new servers you also need the cluster's root key, which is not in it.",
  flags: {
    stale: toggle("Take whatever one server holds, even with no leader. It may lack recent writes."),
    ...lacking("redact"),
  },
  run: ({ flags: { stale }, args: [path = defaultSnapshotName()], ...session }) =>
    saveSnapshot(session, path, { stale, signal: interruption() }),
});

export async function saveSnapshot(
  { drover, terminal }: Session,
  path: string,
  { stale, signal }: { stale: boolean; signal: AbortSignal },
): Promise<void> {
  const isPiped = path === "-";
  if (isPiped && terminal.isScreen)
    throw new UsageError("A snapshot is not text: send it to a file or a pipe.");
  if (!isPiped && existsSync(path))
    throw new DroverError("conflict", `Destination file already exists: ${quote(path)}`);
  const archive = drover.snapshots.save({ stale }, { signal });
  const meta = await (isPiped
    ? pipeOut(terminal, archive)
    : withFile("write", path, () => saveFile(path, archive)));

  const advice = `To restore its variables and signing keys on new servers, also keep a copy of ${rootKeyOf(meta)}, from any server.`;
  if (isPiped) terminal.complain(advice, "yellow");
  else terminal.print([`State file written to ${path}`, advice]);
  if (!meta.Drover.HadRootKey)
    terminal.complain(
      "The server that saved it lacks that key. Without a copy, they cannot be restored.",
      "yellow",
    );
}

/** It is verified as it passes, so only the exit code can tell of a fault. */
function pipeOut(terminal: Terminal, archive: AsyncIterable<Uint8Array>): Promise<Meta> {
  async function* passing(): AsyncIterable<Uint8Array> {
    for await (const chunk of archive) {
      await terminal.copy([chunk]);
      yield chunk;
    }
  }
  return verifyArchive(gzip.decompress(passing()));
}

export function defaultSnapshotName(): string {
  return `drover-state-${Math.floor(toMillis(systemClock.now()) / 1000)}.snap`;
}

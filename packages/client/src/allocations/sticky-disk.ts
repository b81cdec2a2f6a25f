// Hands an allocation's files to its successor: by a rename on one node, and through the servers between two.
import type { NodeHandlers } from "@drover/api";
import { Backoff, childOf, type Clock, DroverError, hasCode, messageOf } from "@drover/base";
import { isSticky } from "@drover/model";
import { withPulse } from "../files/pulse.js";
import type { Hook } from "../hooks.js";
import * as events from "../tasks/events.js";
import type { AllocationRunner } from "./allocation-runner.js";
import type { AllocationContext } from "./context.js";
import { hasBegun } from "./lifecycle.js";

const PULSE_MS = 10_000;
/** A node that is frozen says nothing, and may keep its session. */
const SILENCE_MS = 3 * PULSE_MS;
/** Time for the other agent to restart, or for the servers to elect a leader. */
const PATIENCE_MS = 60_000;
const NO_BYTES = new Uint8Array();

export const stickyDisk: Hook<AllocationContext> = {
  name: "sticky disk",
  async setUp(allocation, signal) {
    const { folder, group, tasks, assignment } = allocation;
    if (!inheritsFiles(allocation) || tasks.some(hasBegun)) return;
    const isHere = await folder.inherit(assignment.PreviousAllocation, taskNamesOf(allocation));
    if (!isHere && group.EphemeralDisk.Migrate) await migrate(allocation, signal);
  },
};

export function inheritsFiles({ group, assignment }: AllocationContext): boolean {
  return isSticky(group) && assignment.PreviousAllocation !== "";
}

export function snapshotHandlers(
  clock: Clock,
  allocation: (id: string) => AllocationRunner,
): NodeHandlers<"allocations.snapshot"> {
  return {
    async *"allocations.snapshot"({ id, after_exit }, signal) {
      const runner = allocation(id);
      // Word of its stop may be on the way. But one that was only disconnected may be here to stay.
      if (after_exit && !runner.stopping.isSet) throw new DroverError("unavailable", "It is still running.");
      async function* archive(wanted: AbortSignal): AsyncGenerator<Uint8Array, void, void> {
        if (after_exit) await runner.ended.wait(wanted);
        yield* runner.folder.packKept(taskNamesOf(runner), wanted);
        runner.remains.wasSent ||= after_exit;
      }
      const release = runner.remains.holdForSending();
      try {
        for await (const chunk of withPulse({ clock, everyMs: PULSE_MS, signal }, archive))
          yield chunk ?? NO_BYTES;
      } finally {
        release();
      }
    },
  };
}

/** As in Nomad, files that cannot be had do not keep the tasks from starting. */
async function migrate(allocation: AllocationContext, signal: AbortSignal): Promise<void> {
  const { PreviousAllocation: id } = allocation.assignment;
  const tell = (message: string): void => {
    for (const task of allocation.tasks) task.note(events.migration(message));
  };
  tell(`Waiting for the files of allocation ${id.slice(0, 8)}`);
  try {
    await fetchFiles(allocation, id, signal);
  } catch (error) {
    signal.throwIfAborted();
    tell(`Starting without the files of allocation ${id.slice(0, 8)}: ${messageOf(error)}`);
  }
}

async function fetchFiles(allocation: AllocationContext, id: string, signal: AbortSignal): Promise<void> {
  const { node, folder } = allocation;
  const { clock } = node.world;
  const request = {
    name: "allocations.snapshot",
    params: { id, after_exit: "true" },
    body: NO_BYTES,
  } as const;
  const backoff = new Backoff(node.world, { firstMs: 250, maxMs: 5000 });
  let giveUpAtMs: number | undefined;
  for (;;) {
    const askedAtMs = clock.monotonicMs();
    try {
      const archive = whileHeardFrom(clock, signal, (wanted) => node.askNode(request, wanted));
      return await folder.unpackKept(archive, taskNamesOf(allocation), signal);
    } catch (error) {
      const nowMs = clock.monotonicMs();
      // A call that lasted so long was being answered, so this is a new outage.
      if (giveUpAtMs === undefined || nowMs - askedAtMs > PATIENCE_MS) giveUpAtMs = nowMs + PATIENCE_MS;
      if (!hasCode(error, "unavailable", "outcome-unknown") || nowMs > giveUpAtMs) throw error;
      await backoff.wait(signal);
    }
  }
}

/** Time that the reader takes over a chunk is not silence. */
async function* whileHeardFrom(
  clock: Clock,
  signal: AbortSignal,
  source: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  const { controller, release } = childOf(signal);
  const silence = new DroverError("unavailable", "Its node has stopped answering.");
  const listen = (): (() => void) => clock.after(SILENCE_MS, () => controller.abort(silence));
  let cancel = listen();
  try {
    for await (const chunk of source(controller.signal)) {
      cancel();
      if (chunk.length > 0) yield chunk;
      cancel = listen();
    }
  } catch (error) {
    throw controller.signal.reason === silence ? silence : error;
  } finally {
    cancel();
    release();
  }
}

function taskNamesOf({ group }: AllocationContext): string[] {
  return group.Tasks.map(({ Name }) => Name);
}

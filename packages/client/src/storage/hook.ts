import { Backoff, DroverError, failing, hasCode, messageOf, quote, unlessAborted } from "@drover/base";
import { allocationIndex, csiVolumesOf, type VolumeWish, WAITING_FOR_VOLUME } from "@drover/model";
import type { AllocationContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";
import { event } from "../tasks/events.js";

const PATIENCE_MS = 24 * 3_600_000;

/** What an earlier agent mounted is taken as it is, so that running tasks depend on neither servers nor plugins. */
export const csiVolumes: Hook<AllocationContext> = {
  name: "volumes",
  async setUp(allocation, signal) {
    const { node, assignment, stopping } = allocation;
    for (const wish of wishesOf(allocation)) {
      if (node.storage.mounts.pathOf(assignment.ID, wish.VolumeID) !== undefined) continue;
      await stopping
        .interrupts(signal, (wanted) => obtain(allocation, wish, wanted))
        .catch(failing(`cannot mount ${quote(wish.VolumeID)}`));
    }
  },
  async tearDown(allocation) {
    const { node, assignment } = allocation;
    const unmounts = wishesOf(allocation).map(({ VolumeID }) =>
      node.storage.mounts.unmount(assignment.ID, VolumeID),
    );
    await Promise.allSettled(unmounts);
    await Promise.all(unmounts);
  },
};

function wishesOf({ group, assignment }: AllocationContext): VolumeWish[] {
  return csiVolumesOf(group, allocationIndex(assignment.Name));
}

/** It waits out a predecessor's claim, and any outage, since failing would only move the wait elsewhere. */
async function obtain(allocation: AllocationContext, wish: VolumeWish, signal: AbortSignal): Promise<void> {
  const { world } = allocation.node;
  const backoff = new Backoff(world, { firstMs: 1000, maxMs: 60_000 });
  const deadlineMs = world.clock.monotonicMs() + PATIENCE_MS;
  for (let told = ""; ;) {
    const obstacle = await attempt(allocation, wish, signal);
    if (obstacle === undefined) return;
    if (world.clock.monotonicMs() >= deadlineMs)
      throw new DroverError("unavailable", `gave up after 24h: ${obstacle}`);
    if (obstacle !== told)
      for (const task of allocation.tasks)
        task.note(event("Task Setup", `${WAITING_FOR_VOLUME} ${quote(wish.VolumeID)}: ${obstacle}`));
    told = obstacle;
    await backoff.wait(signal);
  }
}

/** Gives what is in the way, if that may pass. */
async function attempt(
  { node, assignment }: AllocationContext,
  wish: VolumeWish,
  signal: AbortSignal,
): Promise<string | undefined> {
  const request = { AllocationID: assignment.ID, VolumeID: wish.VolumeID };
  let reply = await node.claim(request, signal);
  while ("UnderWay" in reply) reply = await node.claim(request, signal);
  if ("Refusal" in reply) throw new DroverError("invalid", reply.Refusal);
  if ("Delay" in reply) return reply.Delay;
  try {
    await unlessAborted(node.storage.mounts.mount(assignment, wish, reply.Grant, signal), signal);
    return undefined;
  } catch (error) {
    if (hasCode(error, "unavailable")) return messageOf(error);
    throw error;
  }
}

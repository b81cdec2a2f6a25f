// Keeps the agent's own services in Consul while it runs.
import { type Dictionary, escapePath, explain, withDeadline } from "@drover/base";
import type { AgentWorld } from "../system-world.js";
import type { Advertisement } from "./advertisements.js";
import { persist } from "./persist.js";

const SYNC_MS = 30_000;
/** Stopping waits no longer than this for Consul. */
const FAREWELL_MS = 2000;

type World = Pick<AgentWorld, "clock" | "random" | "log" | "consul">;

export function advertise(
  world: World,
  services: readonly Advertisement[],
  signal: AbortSignal,
): Promise<never> {
  const { consul } = world;
  // What an earlier agent left may differ.
  const current = new Set<string>();
  const sync = async (): Promise<number> => {
    const { value: known } = await consul.call<Dictionary<unknown>>(
      { method: "GET", path: "/v1/agent/services" },
      signal,
    );
    for (const body of services) {
      if (current.has(body.ID) && Object.hasOwn(known, body.ID)) continue;
      await consul.call({ method: "PUT", path: "/v1/agent/service/register", body }, signal);
      current.add(body.ID);
    }
    return SYNC_MS;
  };
  return persist(world, "advertise the agent in Consul", sync, signal);
}

export async function withdraw(
  { consul, log, clock }: World,
  services: readonly Advertisement[],
): Promise<void> {
  const reason = (): Error => new Error("Consul did not answer in time.");
  const deadline = { clock, signal: new AbortController().signal, timeoutMs: FAREWELL_MS, reason };
  await withDeadline(deadline, async (inTime) => {
    for (const { ID } of services)
      await consul.find({ method: "PUT", path: `/v1/agent/service/deregister/${escapePath(ID)}` }, inTime);
  }).catch((error: unknown) => log.warn({ problem: explain(error) }, "cannot take the agent out of Consul"));
}

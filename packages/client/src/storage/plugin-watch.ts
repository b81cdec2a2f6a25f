// Probes a plugin for as long as its task runs, and offers it to the node while it answers.
import { join } from "node:path";
import {
  type Dictionary,
  DroverError,
  formatDuration,
  mapValues,
  messageOf,
  sleep,
  toMillis,
  toTimestamp,
  withDeadline,
} from "@drover/base";
import { type CsiInfo, isEqual, rolesOf } from "@drover/model";
import type { CsiConnection } from "@drover/rpc";
import { event, type Happening } from "../tasks/events.js";
import { insist } from "../tasks/insist.js";
import type { Supervision } from "../tasks/supervision.js";
import { SOCKET } from "./layout.js";
import type { PluginPlaces } from "./plugin-task.js";
import type { RunningPlugin } from "./plugins.js";

/** The pause doubles from this, since most plugins are up within a second. */
const FIRST_PAUSE_MS = 100;
const STARTING_PAUSE_MS = 5000;
const RUNNING_PAUSE_MS = 30_000;
const PROBE_TIMEOUT_MS = 10_000;

const HEALTHY = "Plugin became healthy";
const UNHEALTHY = "Plugin became unhealthy";

export async function watchPlugin(
  supervision: Supervision,
  places: PluginPlaces,
  signal: AbortSignal,
): Promise<void> {
  const { world, context } = supervision;
  const { node, assignment } = context.allocation;
  const connect = (): Promise<CsiConnection> => node.host.storage.connect(join(places.sockets, SOCKET));
  const plugin: RunningPlugin = {
    id: places.config.ID,
    createIndex: assignment.CreateIndex,
    connection: await insist(world, "reach the CSI plugin", signal, connect),
    folder: places.mounts,
    folderInside: places.inside?.mounts,
  };
  try {
    await keepProbing(supervision, places, plugin, signal);
  } finally {
    node.storage.plugins.set(plugin, undefined);
    plugin.connection.close();
  }
}

async function keepProbing(
  { world: { clock }, context }: Supervision,
  { config }: PluginPlaces,
  plugin: RunningPlugin,
  signal: AbortSignal,
): Promise<void> {
  const { node, assignment } = context.allocation;
  const deadlineMs = clock.monotonicMs() + toMillis(config.HealthTimeout);
  const reason = (): Error => new DroverError("unavailable", "it did not answer");
  const tell = (happening: Happening): void => {
    const last = context.record.state.Events.findLast(({ Type }) =>
      [HEALTHY, UNHEALTHY, "Started"].includes(Type),
    );
    if (last?.Type !== happening.Type) context.note(happening);
  };
  let known: Dictionary<Finding> | undefined;
  const offer = (latest: Dictionary<Finding>): void => {
    if (isEqual(latest, known)) return;
    known = latest;
    const UpdateTime = toTimestamp(clock.now());
    node.storage.plugins.set(
      plugin,
      mapValues(latest, (info) => ({ UpdateTime, ...info })),
    );
  };

  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, STARTING_PAUSE_MS)) {
    let isHealthy = false;
    try {
      const found = await withDeadline({ clock, signal, timeoutMs: PROBE_TIMEOUT_MS, reason }, (inTime) =>
        examine(plugin.connection, config, inTime),
      );
      const state = {
        PluginID: config.ID,
        AllocID: assignment.ID,
        Healthy: true,
        HealthDescription: "healthy",
      };
      offer(mapValues(found, (facts) => ({ ...state, ...facts })));
      tell(event(HEALTHY, `plugin: ${config.ID}`));
      isHealthy = true;
    } catch (error) {
      signal.throwIfAborted();
      const problem = messageOf(error).slice(0, 1024);
      if (known) {
        offer(mapValues(known, (info) => ({ ...info, Healthy: false, HealthDescription: problem })));
        tell(event(UNHEALTHY, `Error: ${problem}`));
      } else if (clock.monotonicMs() >= deadlineMs) {
        const late = `Error: the plugin was not up within ${formatDuration(config.HealthTimeout)}: ${problem}`;
        return context.restart(event(UNHEALTHY, late), { isFailure: true });
      }
    }
    const leftMs = known ? Infinity : Math.max(deadlineMs - clock.monotonicMs(), 1);
    await sleep(clock, isHealthy ? RUNNING_PAUSE_MS : Math.min(pauseMs, leftMs), signal);
  }
}

type Finding = Omit<CsiInfo, "UpdateTime">;
type Facts = Omit<Finding, "PluginID" | "AllocID" | "Healthy" | "HealthDescription">;

/** By role. */
async function examine(
  connection: CsiConnection,
  config: PluginPlaces["config"],
  signal: AbortSignal,
): Promise<Dictionary<Facts>> {
  if (!(await connection.call("probe", {}, signal))) throw new DroverError("unavailable", "it is not ready");
  const identity = await connection.call("identify", {}, signal);
  const roles = rolesOf(config);
  const controls =
    config.Type === "monolith" ? identity.RequiresControllerPlugin : roles.includes("controller");
  return {
    ...(controls && {
      controller: { ControllerInfo: await connection.call("describeController", {}, signal), ...identity },
    }),
    ...(roles.includes("node") && {
      node: { NodeInfo: await connection.call("describeNode", {}, signal), ...identity },
    }),
  };
}

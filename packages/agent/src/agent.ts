// One process: an HTTP API in front of a server, a client, or both.
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { optimiseOnlyHotCode } from "@drover/base";
import type { Client } from "@drover/client";
import { AT_ONCE } from "@drover/model";
import type { Server, ServerWorld } from "@drover/server";
import { ClientGateway } from "./client-gateway.js";
import { addressesOf, type AgentAddresses, type AgentConfig, logSettingsOf } from "./config/index.js";
import { dispatch } from "./http/dispatch.js";
import { listenHttp } from "./http/listener.js";
import { metricsOnDemand } from "./metrics/on-demand.js";
import { openClientHost, type Roles, startClientRole, startServerRole } from "./roles.js";
import { systemWorld } from "./system-world.js";

export interface Agent {
  readonly addresses: AgentAddresses;
  /** Undefined unless it is a client. */
  readonly nodeId: string | undefined;
  /** Resolves after `stop`. Rejects, once the rest has been stopped, if either role fails. */
  readonly ended: Promise<void>;
  /** Before it stops for good: a client with `drain_on_shutdown` is drained, and a server gives up its membership. */
  leave(): Promise<void>;
  stop(): Promise<void>;
}

/** Undone last first, past any failure. */
type Teardown = (() => void | Promise<void>)[];

/** If it cannot start, it leaves nothing running. */
export async function startAgent(config: AgentConfig): Promise<Agent> {
  optimiseOnlyHotCode();
  const world = await systemWorld(logSettingsOf(config));
  const addresses = addressesOf(config);
  const teardown: Teardown = [];
  const tearDown = async (): Promise<void> => {
    for (const step of teardown.splice(0).reverse())
      await (async () => step())().catch((err: unknown) => world.log.warn({ err }, "could not stop cleanly"));
  };

  // The port is claimed before any data is touched. Early requests wait for the roles.
  const http = await listenHttp(world.clock, addresses.bind.http, {
    respond: (request, response, gone) =>
      starting.then(
        (roles) => dispatch(roles, request, response, gone),
        () => void response.destroy(),
      ),
    async upgrade(request, gone) {
      const [roles, { acceptSocket }] = await Promise.all([starting, import("./http/sockets.js")]);
      acceptSocket(roles, request, gone);
    },
  });
  const starting = startRoles(world, config, teardown);
  const { server, client } = await starting.catch(async (error: unknown) => {
    await Promise.all([http.close(), tearDown()]);
    throw error;
  });
  teardown.push(
    () => http.close(),
    () => server?.handOver(),
  );

  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= tearDown());
  const ended = Promise.all([server?.ended, client?.ended]).then(stop, async (error: unknown) => {
    await stop();
    throw error;
  });
  const leave = async (): Promise<void> => {
    const { Drain: drain } = config.Client;
    // In this order, because the drain may need this very server.
    if (drain)
      await client?.drain({
        Deadline: drain.Force ? AT_ONCE : drain.Deadline,
        IgnoreSystemJobs: drain.IgnoreSystemJobs,
      });
    await server?.leave();
  };
  return { addresses, nodeId: client?.nodeId, ended, leave, stop };
}

async function startRoles(world: ServerWorld, config: AgentConfig, teardown: Teardown): Promise<Roles> {
  let server: Server | undefined;
  let client: Client | undefined;
  if (config.Server.Enabled) {
    server = await startServerRole(world, config);
    teardown.push(() => server?.stop());
  }
  if (config.Client.Enabled) {
    const host = await openClientHost(world, config, config.DataDir || (await scratchFolder(teardown)));
    teardown.push(() => host.close());
    client = await startClientRole(world, config, host);
    teardown.push(() => client?.stop());
  }
  const metrics = metricsOnDemand(
    world,
    config,
    [server, client].flatMap((role) => role?.metrics ?? []),
  );
  teardown.push(() => metrics.stop());
  const roles = {
    config,
    clock: world.clock,
    log: world.log.child({ module: "http" }),
    metrics,
    server,
    client,
  };
  if (server) return { ...roles, gateway: server.gateway };
  const gateway = new ClientGateway(world, () => client?.servers() ?? []);
  teardown.push(() => gateway.close());
  return { ...roles, gateway };
}

async function scratchFolder(teardown: Teardown): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "drover-dev-"));
  teardown.push(() => rm(folder, { recursive: true, force: true }));
  // Tasks that run as other users pass through it.
  await chmod(folder, 0o711);
  return folder;
}

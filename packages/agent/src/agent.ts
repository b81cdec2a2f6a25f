// One process: an HTTP API in front of a server, a client, or both.
import { chmod, mkdir, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Gateway } from "@drover/api";
import {
  keepHeapSmall,
  keepLargeHeapTight,
  type LogControl,
  optimiseOnlyHotCode,
  present,
} from "@drover/base";
import type { Client } from "@drover/client";
import { AT_ONCE } from "@drover/model";
import type { Server } from "@drover/server";
import { openAuditLog } from "./access/audit-log.js";
import { directoryOf } from "./access/directory.js";
import { Doorkeeper } from "./access/doorkeeper.js";
import {
  addressesOf,
  type AgentAddresses,
  type AgentConfig,
  consulOf,
  exposuresOf,
  logSettingsOf,
  secretIn,
  vaultOf,
} from "./config/index.js";
import { changedSettings } from "./config/changes.js";
import { handlersOf } from "./http/handlers.js";
import { listenHttp } from "./http/listener.js";
import { introspectionOf } from "./introspection/handlers.js";
import { metricsOnDemand } from "./metrics/on-demand.js";
import { openClientHost, type Roles, startClientRole, startServerRole } from "./roles.js";
import { type AgentWorld, networked, realWorld } from "./system-world.js";
import { TaskApi } from "./task-api/task-api.js";
import { warnOfExpiry } from "./tls/expiry.js";
import { protect, RELOADED_FILES } from "./tls/protection.js";

export interface Agent {
  readonly addresses: AgentAddresses;
  /** Undefined unless it is a client. */
  readonly nodeId: string | undefined;
  /** Resolves after `stop`. Rejects, once the rest has been stopped, if either role fails. */
  readonly ended: Promise<void>;
  /** Before it stops for good: a client with `drain_on_shutdown` is drained, and a server gives up its membership. */
  leave(): Promise<void>;
  /** Takes up the certificates and the log level that `next` names, and logs what else differs. If it rejects, nothing has changed. */
  reload(next: AgentConfig): Promise<void>;
  stop(): Promise<void>;
}

const RELOADED = ["log_level", ...Object.values(RELOADED_FILES)];

/** Undone last first, past any failure. */
type Teardown = (() => void | Promise<void>)[];

/** If it cannot start, it leaves nothing running. */
export async function startAgent(config: AgentConfig, logging: LogControl): Promise<Agent> {
  optimiseOnlyHotCode();
  if (config.Server.Enabled) keepLargeHeapTight();
  else keepHeapSmall();
  const addresses = addressesOf(config);
  const bare = await realWorld(logging.settings);
  const protection = await protect(bare, config);
  const sealing = { secret: secretIn(config.Server.EncryptKey), ownAddress: addresses.advertise.rpc };
  const world: AgentWorld = {
    consul: consulOf(bare.clock, config, process.env),
    logging,
    introspection: introspectionOf(bare.clock, logging, config),
    vault: vaultOf(bare.clock, config),
    ...(await networked(bare, protection.rpc, config.Server.Enabled ? sealing : undefined)),
  };
  const teardown: Teardown = [() => world.consul.close(), () => world.vault?.close()];
  const tearDown = async (): Promise<void> => {
    for (const step of teardown.splice(0).reverse())
      await (async () => step())().catch((err: unknown) => world.log.warn({ err }, "could not stop cleanly"));
  };

  // The port is claimed before any data is touched. Early requests wait for the roles.
  const http = await listenHttp(
    world,
    addresses.bind.http,
    protection.http,
    handlersOf(() => starting),
  );
  if (protection.certificates) teardown.push(warnOfExpiry(world, protection.certificates));
  const taskApi = new TaskApi(world.clock, () => starting);
  teardown.push(() => taskApi.close());
  const starting: Promise<Roles> = startRoles(world, config, taskApi, teardown);
  const giveUp = async (error: unknown): Promise<never> => {
    await Promise.all([http.close(), tearDown()]);
    throw error;
  };
  const roles = await starting.catch(giveUp);
  const { server, client, gateway } = roles;
  const dns = await startDns(world, config, gateway, teardown).catch(giveUp);
  teardown.push(
    () => http.close(),
    () => server?.handOver(),
  );
  if (config.Consul) {
    const { appearInConsul } = await import("./consul/presence.js");
    teardown.push(appearInConsul(world, roles, config.Consul));
  }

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
  return {
    addresses: { ...addresses, dns },
    nodeId: client?.nodeId,
    ended,
    leave,
    async reload(next) {
      await protection.reload(next);
      logging.setLevel(logSettingsOf(next).level);
      const settings = changedSettings(config, next).filter((name) => !RELOADED.includes(name));
      if (settings.length > 0) world.log.warn({ settings }, "these settings changed, and need a restart");
    },
    stop,
  };
}

async function startRoles(
  world: AgentWorld,
  config: AgentConfig,
  taskApi: TaskApi,
  teardown: Teardown,
): Promise<Roles> {
  let server: Server | undefined;
  let client: Client | undefined;
  for (const exposure of exposuresOf(config)) world.log.warn(exposure);
  // Tasks that run as other users pass through it, and what is made in it first would close it to them. A failure
  // is for that to report.
  if (config.Client.Enabled && config.DataDir)
    await mkdir(config.DataDir, { recursive: true, mode: 0o711 }).catch(() => {});
  const audit = openAuditLog(world, config);
  teardown.push(() => audit?.close());
  if (config.Server.Enabled) {
    server = await startServerRole(world, config, audit?.write);
    teardown.push(() => server?.stop());
  }
  if (config.Client.Enabled) {
    const host = await openClientHost(
      world,
      config,
      config.DataDir || (await scratchFolder(teardown)),
      taskApi.serve,
    );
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
  const { gateway } = present(server ?? client, "an agent has a role");
  const doorkeeper = new Doorkeeper(world, {
    gateway,
    directory: directoryOf(client),
    audit: audit?.write,
    isConfigured: config.ACL.Enabled,
    isDemanded: () => client?.isGuarded() ?? false,
  });
  const log = world.log.child({ module: "http" });
  return {
    config,
    clock: world.clock,
    log,
    metrics,
    server,
    client,
    gateway,
    doorkeeper,
    introspection: world.introspection,
  };
}

/** Resolves with where it listens. */
async function startDns(
  world: AgentWorld,
  config: AgentConfig,
  gateway: Gateway,
  teardown: Teardown,
): Promise<readonly string[]> {
  if (!config.DNS?.Enabled) return [];
  const { serveDns } = await import("./dns/serve.js");
  const { addresses, close } = await serveDns(world, config, config.DNS, gateway);
  teardown.push(close);
  return addresses;
}

async function scratchFolder(teardown: Teardown): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "drover-dev-"));
  teardown.push(async () => (await import("@drover/client")).removeTree(folder));
  // Tasks that run as other users pass through it.
  await chmod(folder, 0o711);
  return folder;
}

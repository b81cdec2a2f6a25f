// The real machine as a Host.
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Dictionary, DroverError, messageOf, openLevelStore, type World } from "@drover/base";
import type { Consul } from "@drover/consul";
import type { Vault } from "@drover/vault";
import { artifactFetcher, type ArtifactSettings } from "../artifacts/fetcher.js";
import { SystemMesh } from "../connect/system.js";
import type { PluginSet, PluginSettings } from "../drivers/plugins/plugins.js";
import type { PluginProgram } from "../drivers/plugins/program.js";
import { localDisk } from "../files/local-disk.js";
import { allowed, fingerprintHost, listOption } from "../fingerprint/host.js";
import { hostProbes, type ProbeSettings } from "../fingerprint/probes.js";
import { systemMeter } from "../metrics/machine.js";
import type { NetworkSettings } from "../networks/catalogue.js";
import { CniNetworks } from "../networks/cni-networks.js";
import { systemProber } from "../services/probes/system.js";
import { systemStorage } from "../storage/system-storage.js";
import { type TaskApiServer, TaskSockets } from "../task-api/sockets.js";
import { builtInDrivers, type DriverSettings } from "./built-in-drivers.js";
import type { Host } from "./host.js";
import { isRoot } from "./processes.js";
import { userCheck } from "./user-rules.js";

/** A client rewrites a few small records, and its machine's memory is for tasks. */
const STORE_BUFFER_BYTES = 512 << 10;

export interface HostSettings extends DriverSettings, Omit<ProbeSettings, "allocDir"> {
  readonly dataDir: string;
  /** By default, `client`, `alloc` and `host_volumes` in `dataDir`. */
  readonly stateDir?: string;
  readonly allocDir?: string;
  readonly hostVolumesDir?: string;
  readonly artifacts?: ArtifactSettings;
  readonly networks?: NetworkSettings;
  readonly plugins?: readonly PluginProgram[];
  readonly consul?: Consul;
  readonly vault?: Vault | undefined;
  /** Without it, tasks have no API socket. */
  readonly serveTaskApi?: TaskApiServer;
  /** Otherwise they outlive the agent. */
  readonly endPluginsOnClose?: boolean;
}

/** Kept from tasks, unless `env.denylist` gives another list. */
const CREDENTIALS = [
  "AWS_ACCESS_KEY_ID",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
  "AWS_ROLE_ARN",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "CONSUL_HTTP_AUTH",
  "CONSUL_HTTP_TOKEN",
  "CONSUL_HTTP_TOKEN_FILE",
  "CONSUL_TOKEN",
  "DROVER_TOKEN",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "NOMAD_LICENSE",
  "NOMAD_TOKEN",
  "VAULT_TOKEN",
];

export async function openHost(world: World, settings: HostSettings): Promise<Host> {
  const { clock } = world;
  const { dataDir, options = {} } = settings;
  const stateDir = writableFolder(settings.stateDir || join(dataDir, "client"), 0o700);
  const allocDir = writableFolder(settings.allocDir || join(dataDir, "alloc"), 0o711);
  const env = process.env as Dictionary<string>;
  const facts = await fingerprintHost(hostProbes(clock, env, { ...settings, allocDir }), options);
  const isProbed = (name: string): boolean => allowed("fingerprint", options, [{ name }]).length > 0;
  const builtIn = builtInDrivers(world, settings, stateDir);
  const drivers = allowed("driver", options, builtIn);
  const disk = localDisk(clock, allocDir, world.log);
  const store = await openLevelStore(join(stateDir, "store"), STORE_BUFFER_BYTES);
  // After the store, whose lock keeps a second agent away from the first's plugins.
  const plugins = await openPlugins(world, {
    programs: settings.plugins ?? [],
    stateDir: join(stateDir, "plugins"),
    takenNames: builtIn.map(({ name }) => name),
    isAllowed: (driver) => allowed("driver", options, [driver]).length > 0,
    endOnClose: settings.endPluginsOnClose ?? false,
  }).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const taskSockets = settings.serveTaskApi && new TaskSockets(world, settings.serveTaskApi);
  const consul = isProbed("consul") ? settings.consul : undefined;
  const mesh = consul && new SystemMesh(world);
  return {
    store,
    taskSockets,
    disk,
    storage: systemStorage({
      csiDir: join(stateDir, "csi"),
      hostVolumesDir: resolve(settings.hostVolumesDir || join(dataDir, "host_volumes")),
    }),
    get drivers() {
      return plugins ? [...drivers, ...plugins.drivers] : drivers;
    },
    plugins,
    artifacts: artifactFetcher(world, {
      ...settings.artifacts,
      stagingDir: join(stateDir, "artifacts"),
      env,
      isMetadataDenied: !isProbed("env_aws"),
    }),
    networks:
      settings.networks && process.platform === "linux" && isRoot()
        ? new CniNetworks(settings.networks, join(stateDir, "networks"), world.log)
        : undefined,
    consul,
    mesh,
    vault: isProbed("vault") ? settings.vault : undefined,
    checkUser: userCheck(options),
    facts,
    environment: inheritable(options),
    meter: systemMeter,
    prober: systemProber(),
    async templating(node, own) {
      const { systemTemplating } = await import("../templates/system.js");
      return systemTemplating(node, own);
    },
    async close() {
      taskSockets?.closeAll();
      mesh?.closeAll();
      try {
        await plugins?.close();
      } finally {
        await store.close();
      }
    },
  };
}

/** Their code is loaded only on a node that has plugins, or has had. */
async function openPlugins(world: World, settings: PluginSettings): Promise<PluginSet | undefined> {
  if (settings.programs.length === 0 && !existsSync(settings.stateDir)) return undefined;
  const { PluginSet } = await import("../drivers/plugins/plugins.js");
  return PluginSet.open(world, settings);
}

function writableFolder(written: string, mode: number): string {
  const path = resolve(written);
  try {
    // The parents do not get `mode`: tasks of other users pass through them.
    mkdirSync(dirname(path), { recursive: true });
    mkdirSync(path, { recursive: true, mode });
    accessSync(path, constants.R_OK | constants.W_OK | constants.X_OK);
    return path;
  } catch (cause) {
    const reason = /^\w+: ([^,]+),/.exec(messageOf(cause))?.[1] ?? messageOf(cause);
    throw new DroverError("invalid", `Cannot write to ${path}: ${reason}.`, {
      hint: "Set data_dir to a folder that the agent's user can write to.",
      cause,
    });
  }
}

function inheritable(options: Dictionary<string>): Dictionary<string> {
  const denied = listOption(options, "env.denylist", "env.blacklist") ?? CREDENTIALS;
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = ""]) =>
      denied.includes(name) ? [] : [[name, value]],
    ),
  );
}

// A real agent in dev mode, for other programs' tests. The command line's bundle is beside this one.
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DroverError, sleep, systemClock, withDeadline } from "@drover/base";
import { connect } from "./connect.js";
import type { CallOptions, Drover } from "./drover.js";

const START_MS = 60_000;
const STOP_MS = 40_000;
const PROBE_MS = 20;
const MOST_TRIES = 3;
const KEPT_LOG_CHARACTERS = 1 << 20;

export interface DevClusterOptions extends Pick<CallOptions, "signal"> {
  /** More of the agent's configuration, in HCL or JSON. With ACLs on, the client gets a management token. */
  readonly config?: string | undefined;
}

export interface DevCluster {
  /** For `DROVER_ADDR`. */
  readonly address: string;
  readonly token: string | undefined;
  readonly drover: Drover;
  /** The end of what the agent has logged. */
  logs(): string;
  /** Ends the agent and its tasks, and removes their files. It also happens when this process ends. */
  stop(): Promise<void>;
}

/** Resolves once a job can run. Each cluster has ports and folders of its own. */
export async function startDevCluster({
  config = "",
  signal = new AbortController().signal,
}: DevClusterOptions = {}): Promise<DevCluster> {
  for (let tries = 1; ; tries++) {
    const agent = await launch(config);
    try {
      const reason = (): Error => new DroverError("unavailable", "It took too long.");
      const access = await withDeadline(
        { clock: systemClock, signal, timeoutMs: START_MS, reason },
        (inTime) => ready(agent, inTime),
      );
      // They have been read, and nobody would remove them if this process were killed.
      await rm(agent.folder, { recursive: true });
      return { address: agent.address, logs: agent.logs, stop: agent.stop, ...access };
    } catch (cause) {
      await agent.stop();
      signal.throwIfAborted();
      // Another program can take a port between its being found and its being used.
      if (tries < MOST_TRIES && /in use|EADDRINUSE/.test(agent.logs())) continue;
      throw new DroverError(
        "unavailable",
        `The dev cluster did not start.\n${agent.logs().slice(-4000)}`.trimEnd(),
        { cause },
      );
    }
  }
}

interface Launched {
  readonly folder: string;
  readonly address: string;
  readonly logs: () => string;
  readonly stop: () => Promise<void>;
  readonly isRunning: () => boolean;
}

async function launch(config: string): Promise<Launched> {
  const { spawn } = await import("node:child_process");
  const folder = await mkdtemp(join(tmpdir(), "drover-cluster-"));
  const [http, rpc, serf] = await freePorts(3);
  const files = {
    "ports.json": JSON.stringify({ ports: { http, rpc, serf }, dns: { enabled: false } }),
    "user.hcl": config,
  };
  for (const [name, text] of Object.entries(files)) if (text) await writeFile(join(folder, name), text);
  const child = spawn(
    process.execPath,
    [fileURLToPath(new URL("./cli.js", import.meta.url)), "agent", "-dev", `-config=${folder}`],
    {
      env: { UV_THREADPOOL_SIZE: "16", ...process.env },
      // A dev agent stops when this channel closes, however its parent ends.
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    },
  );
  let logs = "";
  for (const output of [child.stdout, child.stderr])
    output
      ?.setEncoding("utf8")
      .on("data", (text: string) => (logs = (logs + text).slice(-KEPT_LOG_CHARACTERS)));
  let isRunning = true;
  const closed = once(child, "close")
    .catch(() => {})
    .finally(() => (isRunning = false));
  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    child.kill("SIGTERM");
    await closed.finally(systemClock.after(STOP_MS, () => child.kill("SIGKILL")));
    await rm(folder, { recursive: true, force: true });
  };
  return {
    folder,
    address: `http://127.0.0.1:${http}`,
    logs: () => logs,
    stop: () => (stopping ??= stop()),
    isRunning: () => isRunning,
  };
}

async function ready(
  { address, isRunning }: Launched,
  signal: AbortSignal,
): Promise<Pick<DevCluster, "drover" | "token">> {
  const until = async (holds: () => Promise<boolean>): Promise<void> => {
    while (!(await holds().catch(() => false))) {
      if (!isRunning()) throw new DroverError("unavailable", "The agent has exited.");
      await sleep(systemClock, PROBE_MS, signal);
    }
  };
  const anonymous = connect({ address, env: {} });
  await until(async () => (await anonymous.status.leader({}, { signal })) !== "");
  const { IsEnforced } = await anonymous.rights.read({}, { signal });
  const token = IsEnforced ? (await anonymous.acl.bootstrap({}, { signal })).SecretID : undefined;
  const drover = connect({ address, token, env: {} });
  await until(async () => (await drover.nodes.list({}, { signal }))[0]?.Status === "ready");
  return { drover, token };
}

/** All are held at once, so that they differ. */
async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

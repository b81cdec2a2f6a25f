// A remote driver for drover, whose tasks are processes of service.js. proto/driver.proto explains each method.
import { once } from "node:events";
import { request } from "node:http";
import { hostname } from "node:os";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { appendToLog } from "./task-log.js";

const PROTO = fileURLToPath(new URL("../../proto/driver.proto", import.meta.url));
const { INVALID_ARGUMENT, NOT_FOUND, UNAVAILABLE } = grpc.status;

/** The service's socket, from the `plugin` block. */
let socketPath;
/** Nodes of one realm can take over each other's tasks. A socket is its machine's alone, unless the block says otherwise. */
let realm;
/** By watch ID. They are lost when this process ends, and the client then opens them again. */
const watches = new Map();

const plugin = {
  Describe: () => ({
    protocolVersion: 1,
    driver: {
      name: "remote-process",
      capabilities: { signals: true, isolatedFiles: true, remoteTasks: true },
    },
  }),

  Configure({ configJson }) {
    const { socket, realm: shared, ...others } = JSON.parse(configJson);
    refuseOthers(others);
    if (typeof socket !== "string" || !socket.startsWith("/"))
      throw failure(INVALID_ARGUMENT, "socket must be an absolute path");
    socketPath = socket;
    realm = String(shared ?? `${hostname()}:${socket}`);
  },
};

async function reportHealth(call) {
  for (let last; !call.cancelled; await sleep(1000)) {
    const problem = await service("GET", "probe").then(
      () => "",
      (error) => error.message,
    );
    if (problem === last) continue;
    last = problem;
    const health = problem ? "UNHEALTHY" : "HEALTHY";
    call.write({
      driver: { health, description: problem || "Healthy", realm },
    });
  }
}

const driver = {
  async StartTask({ watchId, runId, task, configJson, env, user }) {
    const { command, args = [], ...others } = JSON.parse(configJson);
    refuseOthers(others);
    if (typeof command !== "string" || !Array.isArray(args))
      throw failure(INVALID_ARGUMENT, "command must be a string, and args a list");
    if (user) throw failure(INVALID_ARGUMENT, "tasks run as the service's user, and cannot name another");
    // The run's ID names the process, so that a repeated start makes no second one.
    const { pid } = await service("PUT", runId, { command, args: args.map(String), env });
    return open({ watchId, runId, task, pid });
  },

  async RecoverTask({ watchId, runId, task }) {
    // Only the service's own word means "gone". If it cannot be reached, this throws.
    const found = await service("GET", runId);
    return found ? open({ watchId, runId, task, pid: found.pid }) : { gone: true };
  },

  InspectTask: ({ watchId }) => ({ attributes: { pid: String(watchOf(watchId).pid) } }),

  WaitTask({ watchId }) {
    const watch = watchOf(watchId);
    // One reader serves every call, and goes on copying the output while no client is there.
    return (watch.exit ??= follow(watch).catch((error) => {
      watch.exit = undefined;
      if (watch.detached.signal.aborted) return { exitCode: 0 };
      throw error;
    }));
  },

  async StopTask({ watchId, signal, timeoutMs }) {
    const { runId, detached } = watchOf(watchId);
    if (signal === "DETACH") detached.abort();
    else await service("POST", `${runId}/stop`, { signal: signal || "SIGINT", timeoutMs });
  },

  async SignalTask({ watchId, signal }) {
    await service("POST", `${watchOf(watchId).runId}/signal`, { signal });
  },

  DestroyTask({ watchId }) {
    watchOf(watchId).detached.abort();
    watches.delete(watchId);
  },
};

function open(watch) {
  if (!watches.has(watch.watchId)) watches.set(watch.watchId, { ...watch, detached: new AbortController() });
  // The run's ID is enough to find it again. A system that chooses its own IDs would keep one here.
  return { handle: { version: 1, state: Buffer.from(JSON.stringify({ pid: watch.pid })) } };
}

function watchOf(watchId) {
  if (!watches.has(watchId)) throw failure(NOT_FOUND, "no such watch");
  return watches.get(watchId);
}

async function follow({ watchId, runId, task, detached }) {
  for (;;) {
    const news = await service("POST", `${runId}/read`, { reader: watchId }, detached.signal);
    if (!news) return { exitCode: -1, error: "the service no longer knows the process" };
    if (task?.logs) for (const { stream, text } of news.output) appendToLog(task.logs, stream, text);
    if (news.exit) return { exitCode: news.exit.code, signal: news.exit.signal, endedAtMs: news.exit.at };
  }
}

/** Resolves with undefined for a process that the service does not know. */
async function service(method, path, body, signal) {
  const sent = request({ socketPath, method, path: `/processes/${path}`, signal, agent: false });
  const [response] = await once(sent.end(JSON.stringify(body)), "response").catch((error) => {
    throw failure(UNAVAILABLE, `cannot reach the service: ${error.message}`);
  });
  const answer = await json(response);
  if (response.statusCode === 400) throw failure(INVALID_ARGUMENT, answer.error);
  return response.statusCode === 404 ? undefined : answer;
}

function refuseOthers(settings) {
  const [unknown] = Object.keys(settings);
  if (unknown !== undefined)
    throw failure(INVALID_ARGUMENT, `there is no setting ${JSON.stringify(unknown)}`);
}

function failure(code, message) {
  return Object.assign(new Error(message), { grpcCode: code });
}

/** Turns functions from a request to a response into gRPC's handlers. */
function unary(methods) {
  const handler = (method) => async (call, respond) => {
    try {
      respond(null, (await method(call.request)) ?? {});
    } catch (error) {
      respond({ code: error.grpcCode ?? UNAVAILABLE, details: error.message });
    }
  };
  return Object.fromEntries(Object.entries(methods).map(([name, method]) => [name, handler(method)]));
}

const definition = loadSync(PROTO, { defaults: true, longs: Number });
const server = new grpc.Server();
server.addService(definition["drover.plugin.v1.Plugin"], {
  ...unary(plugin),
  Fingerprint: (call) => void reportHealth(call),
});
server.addService(definition["drover.plugin.v1.Driver"], unary(driver));
server.bindAsync(
  `unix:${process.env.DROVER_PLUGIN_SOCKET}`,
  grpc.ServerCredentials.createInsecure(),
  (error) => {
    if (error) throw error;
  },
);

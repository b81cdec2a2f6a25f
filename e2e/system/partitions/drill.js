// Puts five servers through one fault after another while callers race, and writes record.json in the folder
// that it is given. It runs on a sealed machine.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../../hosts/host.js";
import { Agent } from "../../support/agent.js";
import { until } from "../../support/waiting.js";
import { Callers, KEYS } from "./callers.js";

const ROUNDS = 2;
/** Several election timeouts. */
const FAULT_MS = 2500;

const [root] = process.argv.slice(2);
const hosts = await Promise.all([0, 1, 2, 3, 4].map((i) => Host.boot(`host${i}`)));
const config = `
  server {
    enabled                 = true
    bootstrap_expect        = ${hosts.length}
    retry_join              = ${JSON.stringify(hosts.map(({ address }) => address))}
    raft_snapshot_threshold = 200
    raft_trailing_logs      = 20
    server_join { retry_interval = "1s" }
  }`;
const ports = { http: 4646, rpc: 4647, serf: 4648 };
const servers = hosts.map((host) => new Agent({ name: host.name, root, ports, config, host }));

function split(side, otherSide) {
  for (const { host } of side) host.ignore(otherSide.map((server) => server.host));
  for (const { host } of otherSide) host.ignore(side.map((server) => server.host));
}

const kill = (victims) => Promise.all(victims.map((server) => server.kill("SIGKILL")));

/** Each is given the servers, the leader first. The last server is always among any majority that is left. */
const faults = [
  { name: "the leader is cut off", strike: ([leader, ...rest]) => split([leader], rest) },
  { name: "the leader is in a minority", strike: (all) => split(all.slice(0, 2), all.slice(2)) },
  {
    name: "the leader cannot hear",
    strike: ([{ host }]) => host.ignore(hosts.filter((one) => one !== host)),
  },
  { name: "one server bridges two halves", strike: (all) => split(all.slice(0, 2), all.slice(2, 4)) },
  { name: "the leader and another are killed", strike: (all) => kill(all.slice(0, 2)) },
  { name: "the leader is stopped", strike: ([leader]) => leader.signal("SIGSTOP") },
  {
    name: "the leader and two others are stopped",
    leavesMajority: false,
    strike: (all) => all.slice(0, 3).forEach((server) => server.signal("SIGSTOP")),
  },
  { name: "all are killed", leavesMajority: false, strike: kill },
];

/** Gives the servers, the leader first, once all are healthy. */
async function heal() {
  for (const server of servers) {
    server.host.ignore([]);
    if (server.isRunning) server.signal("SIGCONT");
  }
  await Promise.all(servers.filter(({ isRunning }) => !isRunning).map((server) => server.start()));
  const { Servers } = await until("all five to be healthy", async () => {
    const health = await servers[0].get("/v1/operator/autopilot/health");
    return health.FailureTolerance === 2 && health;
  });
  const leads = ({ name }) => Servers.some(({ Name, Leader }) => Leader && Name === `${name}.global`);
  return [...servers.filter(leads), ...servers.filter((server) => !leads(server))];
}

async function takesWrite(server, withinMs) {
  const write = () => server.fetch("/v1/var/probe", { method: "PUT", body: '{"Items":{"k":"v"}}', signal });
  const signal = AbortSignal.timeout(withinMs);
  return until("a write", async () => (await write()).ok, withinMs).catch(() => false);
}

await heal();
const callers = new Callers();
const finished = new AbortController();
const racing = Promise.all([...servers, ...servers].map((server) => callers.race(server, finished.signal)));
const record = [];
for (let round = 0; round < ROUNDS; round++) {
  for (const { name, leavesMajority = true, strike } of faults) {
    const order = await heal();
    await sleep(500);
    await strike(order);
    const [tookWrite] = await Promise.all([
      takesWrite(order.at(-1), leavesMajority ? 20_000 : FAULT_MS),
      sleep(FAULT_MS),
    ]);
    record.push({ name, leavesMajority, tookWrite });
  }
}
await heal();
finished.abort();
await racing;
// A write that was lost shows only if something is read after it.
for (const server of servers)
  for (const key of KEYS) await until("a last read", () => callers.read(server, key));
writeFileSync(join(root, "record.json"), JSON.stringify({ calls: callers.calls, faults: record }));
await kill(servers);
await Promise.all(hosts.map((host) => host.destroy()));

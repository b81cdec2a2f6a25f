// The one cluster that all the suites use: three servers, two clients, and a host with Consul and Vault.
import { until } from "../../support/waiting.js";
import { ConsulAgent } from "../../system/consul/agent.js";
import { namespaces } from "../../system/consul/namespaces.js";
import { ConsulProxy } from "../../system/consul/proxy.js";
import { VaultServer } from "../../system/vault/server.js";
import { prepareVault, trustCluster } from "../../system/vault/set-up.js";
import { Fleet } from "../fleet.js";
import { Host, HUB, OWN_ADDRESS } from "../host.js";
import { RemoteSystem } from "../remote-system.js";

export const fleet = new Fleet();
export const remote = new RemoteSystem();
export const vault = new VaultServer();
export const consul = new ConsulAgent();
/** Only the first client has Consul, since an agent of Consul's belongs to one node. */
export const proxy = new ConsulProxy(consul, [namespaces("apple")]);
let services;

before("provision the hosts", async function () {
  this.timeout(120_000);
  await fleet.boot({ servers: 3, clients: 2 });
  const host = (services = await Host.boot("services"));
  await Promise.all([
    consul.start({ host, acl: true, config: { bind_addr: OWN_ADDRESS, client_addr: OWN_ADDRESS } }),
    vault.start({ host, bind: OWN_ADDRESS }),
    proxy.start(HUB),
    remote.start(fleet, 'realm = "all hosts"'),
  ]);
  fleet.configure(
    "common/vault.hcl",
    `vault {\nenabled = true\naddress = "${vault.url}"\ndefault_identity {\naud = ["vault.io"]\nttl = "1h"\n}\n}`,
  );
  fleet.configure(
    "client/0/consul.hcl",
    `consul {\naddress = "${proxy.address}"\ntoken = "${consul.token}"\nauto_advertise = false\n}`,
  );
  fleet.configure("client/templates.hcl", 'client {\ntemplate { vault_poll_interval = "1s" }\n}');
  await Promise.all([fleet.provision(process.env.BUILD), prepareVault(vault)]);
  await until("a signing key", async () => (await fleet.get("/.well-known/jwks.json")).keys.length > 0);
  await trustCluster(vault, fleet.server.url, { tasks: { token_period: "1m" } });
});

after("take the hosts down", async () => {
  proxy.stop();
  await Promise.all([consul.stop(), vault.stop(), remote.stop()]);
  await Promise.all([fleet.stop(), services?.destroy()]);
});

/** For `afterEach`: leaves the cluster as it was found. */
export async function tidyUp() {
  for (const { host } of fleet.members) host.ignore([]);
  await Promise.all(fleet.members.map((member) => member.start()));
  await until("the clients", async () =>
    (await fleet.get("/v1/nodes")).every(({ Status }) => Status === "ready"),
  );
  for (const { ID } of await fleet.get("/v1/nodes"))
    await fleet.server.api("PUT", `/v1/node/${ID}/drain`, { DrainSpec: null, MarkEligible: true });
  for (const { ID } of await fleet.get("/v1/jobs"))
    await fleet.server.api("DELETE", `/v1/job/${encodeURIComponent(ID)}?purge=true`);
  await until("every task to stop", async () =>
    (await fleet.get("/v1/allocations")).every(({ ClientStatus }) => !/pending|running/.test(ClientStatus)),
  );
}

/** The output of an allocation's task "main", through a server. */
export function logsOf({ ID }) {
  return fleet.cli(`alloc logs ${ID} main`);
}

export function saysIn(allocation, text) {
  return until(`its log to hold ${text}`, async () => (await logsOf(allocation)).includes(text));
}

/** The processes of an allocation, on its host. */
export function processesOf(allocation) {
  const isTask = ({ command, environment }) =>
    command.startsWith("sleep ") && environment.includes(allocation.ID);
  return fleet.clientOf(allocation).host.processes().filter(isTask);
}

export function cutOff({ host }) {
  host.ignore(fleet.servers.map((server) => server.host));
  for (const server of fleet.servers) server.host.ignore([host]);
}

export function reconnect() {
  for (const { host } of fleet.members) host.ignore([]);
}

import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { quickTemplate, workloadsOf } from "../../support/workloads.js";
import { ConsulAgent } from "../consul/agent.js";
import { gateways } from "../consul/gateways.js";
import { jwtLogin } from "../consul/jwt-login.js";
import { namespaces } from "../consul/namespaces.js";
import { ConsulProxy } from "../consul/proxy.js";
import { shell } from "./support/leftovers.js";
import { BRIDGE, sidecarTask } from "./support/mesh.js";

const SCRIPT = { Name: "probe", Type: "script", Command: "true", Interval: "1s", Timeout: "5s" };
const SidecarTask = sidecarTask(IDLE);

/** Every use of Consul that a group can make. A gateway never starts here, so each has a group of its own. */
function jobOf(id, Namespace) {
  const Consul = { Namespace };
  const Services = [
    {
      Name: `${id}-group`,
      PortLabel: "9001",
      Checks: [{ ...SCRIPT, TaskName: "main" }],
      Connect: { SidecarService: {}, SidecarTask },
    },
  ];
  const task = {
    Services: [{ Name: `${id}-task`, Checks: [SCRIPT] }],
    Templates: [
      quickTemplate("local/out", `{{ key "${id}" }} {{ len (service "${id}-group|any") }}`, {
        ChangeMode: "noop",
      }),
    ],
  };
  const job = shellJob(id, IDLE, { group: { Consul, Networks: BRIDGE, Services }, task });
  const gateway = (Name, Gateway, PortLabel) => ({
    Name: `${id}-${Name}`,
    PortLabel,
    Connect: { Gateway, SidecarTask },
  });
  const ingress = { Ingress: { Listeners: [{ Port: 8080, Services: [{ Name: `${id}-group` }] }] } };
  const edge = [
    gateway("in", ingress, "8080"),
    gateway("out", { Terminating: { Services: [{ Name: "db" }] } }),
  ];
  return {
    ...job,
    TaskGroups: [...job.TaskGroups, { Name: "edge", Consul, Networks: BRIDGE, Services: edge }],
  };
}

for (const hasNamespaces of [true, false])
  for (const acl of [true, false])
    describe(`a Consul ${hasNamespaces ? "with" : "without"} namespaces, and with ACLs ${acl ? "on" : "off"}`, () => {
      const consul = new ConsulAgent();
      const cluster = new Cluster();
      const edge = gateways();
      const login = jwtLogin(consul, { keysUrl: () => `${cluster.server.url}/.well-known/jwks.json` });
      const proxy = new ConsulProxy(consul, [
        edge,
        login,
        ...(hasNamespaces ? [namespaces("apple", "banana")] : []),
      ]);
      const { run, read, holds } = workloadsOf(cluster);

      before(async () => {
        await consul.start({ acl });
        await proxy.start();
        const config = `consul {\naddress = "${proxy.address}"\ntoken = "${consul.token ?? ""}"\nauto_advertise = false\n}`;
        await cluster.start({ config, device: "uplink", client: 'cni_path = "/usr/lib/cni"' });
      });
      after(async () => {
        await cluster.stop().finally(() => {
          proxy.stop();
          return consul.stop();
        });
        shell("ip link delete nomad || true");
      });

      for (const [id, written] of [
        ["set", "apple"],
        ["unset", ""],
      ])
        it(`is sent the right one in every call, for a group whose namespace is ${id}`, async () => {
          const sent = hasNamespaces ? written : "";
          await consul.api("PUT", `/v1/kv/${sent && `${sent}:`}${id}`, "found");
          const [calledBefore, enteredBefore] = [proxy.calls.length, edge.entries.length];
          await cluster.register(jobOf(id, written));
          const [[app], [gateway]] = [
            await cluster.allocations(id),
            await cluster.allocations(id, "pending"),
          ];
          await holds(app, "local/out", "found 1");
          for (const name of [`${id}-group`, `${id}-task`])
            await until(
              "its script to pass",
              async () => (await consul.get(`/v1/health/checks/${name}`))[0].Status === "passing",
            );

          // Consul 1.7 has no -gateway, so these are also what a bootstrap that fails leaves.
          const flagsOf = (allocation, task) => read(allocation, "secrets/.envoy_bootstrap.cmd", task);
          await until("the complaint", () =>
            read(gateway, "logs/envoy_bootstrap.stderr.0", "alloc").includes("-gateway"),
          );
          const commands = [
            flagsOf(app, `connect-proxy-${id}-group`),
            await until("the command", () => flagsOf(gateway, `connect-ingress-${id}-in`)),
          ];
          expect(commands[1]).to.include(
            `-proxy-id _nomad-task-${gateway.ID}-group-edge-${id}-in-8080 -gateway ingress`,
          );
          expect(read(gateway, "secrets/.envoy_bootstrap.env", `connect-ingress-${id}-in`)).to.include(
            "PATH",
          );
          for (const command of commands)
            expect([/-namespace (\S+)/.exec(command)?.[1] ?? "", command.includes("-token")]).to.eql([
              sent,
              acl,
            ]);

          await cluster.server.api("DELETE", `/v1/job/${id}`);
          await cluster.allocations(id, "complete", 2);
          const callsTo = (method, prefix) =>
            proxy.calls
              .slice(calledBefore)
              .filter((one) => one.status === 200 && one.method === method && one.path.startsWith(prefix));
          await until(
            "the tokens to go",
            () => callsTo("DELETE", "/v1/acl/token/").length === callsTo("PUT", "/v1/acl/token").length,
          );
          expect(await consul.get("/v1/agent/services")).to.eql({});
          expect(callsTo("PUT", "/v1/agent/service/register")).to.have.length(4);
          expect(new Set(callsTo("PUT", "/v1/agent/check/update/").map(({ path }) => path)).size).to.equal(2);
          for (const [method, prefix] of [
            ["PUT", "/v1/agent/service/register"],
            ["PUT", "/v1/agent/check/update/"],
            ["PUT", "/v1/agent/service/deregister/"],
            ["GET", `/v1/kv/${id}`],
            ["GET", `/v1/health/service/${id}-group`],
            ...(acl
              ? [
                  ["PUT", "/v1/acl/token"],
                  ["DELETE", "/v1/acl/token/"],
                ]
              : []),
          ])
            expect([...new Set(callsTo(method, prefix).map(({ namespace }) => namespace))], prefix).to.eql([
              sent,
            ]);
          expect(edge.entries.slice(enteredBefore)).to.eql([
            {
              namespace: sent,
              entry: {
                Kind: "ingress-gateway",
                Name: `${id}-in`,
                Listeners: [{ Port: 8080, Protocol: "tcp", Services: [{ Name: `${id}-group` }] }],
              },
            },
            {
              namespace: sent,
              entry: { Kind: "terminating-gateway", Name: `${id}-out`, Services: [{ Name: "db" }] },
            },
          ]);
          expect((await cluster.get(`/v1/job/${id}`)).TaskGroups[0].Consul.Namespace).to.equal(written);
        });

      if (!hasNamespaces || !acl) return;

      it("is not told of a gateway whose job is refused", async () => {
        const before = edge.entries.length;
        const body = JSON.stringify({ Job: jobOf("stale", ""), EnforceIndex: true, JobModifyIndex: 1 });
        expect((await cluster.server.fetch("/v1/jobs", { method: "PUT", body })).ok).to.equal(false);
        expect(edge.entries).to.have.length(before);
      });

      it("is told a service's namespace in its identity, and is searched in every namespace for what is stale", async () => {
        const Services = [{ Name: "named", Identity: { Audience: ["consul.io"] } }];
        const { ID } = await run(
          shellJob("named", IDLE, { group: { Consul: { Namespace: "apple" }, Services } }),
        );
        expect(login.logins[0].claims).to.include({ consul_namespace: "apple", nomad_service: "named" });
        const stale = { ID: `_nomad-task-${ID}-main-stale-`, Name: "stale", Namespace: "banana" };
        const headers = { "X-Consul-Token": consul.token };
        await fetch(`http://${proxy.address}/v1/agent/service/register`, {
          method: "PUT",
          headers,
          body: JSON.stringify(stale),
        });
        const names = async () =>
          Object.values(await consul.get("/v1/agent/services")).map(({ Service }) => Service);
        expect(await names()).to.have.members(["named", "stale"]);
        await cluster.clients[0].kill();
        await cluster.clients[0].start();
        await until("the stale one to go", async () => (await names()).join() === "named");
      });

      it("rejects a job whose gateway it will not take", async () => {
        const { message } = await cluster.register(jobOf("lost", "pear")).catch((error) => error);
        expect(message).to.match(/failed to write a gateway's config entry to Consul: .*does not exist/);
        expect((await cluster.server.fetch("/v1/job/lost")).status).to.equal(404);
      });
    });

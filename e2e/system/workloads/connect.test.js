import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { workloadsOf } from "../../support/workloads.js";
import { ConsulAgent } from "../consul/agent.js";
import { jwtLogin } from "../consul/jwt-login.js";
import { ConsulProxy } from "../consul/proxy.js";
import { ADDRESS } from "../sealed.js";
import { shell } from "./support/leftovers.js";
import { BRIDGE, sidecarTask } from "./support/mesh.js";

const SERVE = "echo hello > local/index.html; exec busybox httpd -f -p 127.0.0.1:9001 -h local";
// Both find Consul at CONSUL_HTTP_ADDR. By its ID, the proxy takes its upstreams from what was registered, but in
// Consul 1.7 it then listens on the host's address and ignores `bind_address`. So the one that is called has flags.
const PROXY = "exec consul connect proxy -token-file secrets/si_token";
const CALLER = `${PROXY} -proxy-id _nomad-task-$NOMAD_ALLOC_ID-group-app-web-9002-sidecar-proxy`;
const CALLED = `${PROXY} -service api -service-addr 127.0.0.1:9001 -listen :$NOMAD_PORT_connect_proxy_api`;
const RULES = `
  acl = "write"
  agent_prefix "" { policy = "read" }
  node_prefix "" { policy = "read" }
  service_prefix "" { policy = "write" }`;

describe("Consul Connect, where Consul denies by default", () => {
  const consul = new ConsulAgent();
  const cluster = new Cluster();
  const login = jwtLogin(consul, { keysUrl: () => `${cluster.server.url}/.well-known/jwks.json` });
  const proxy = new ConsulProxy(consul, [login]);
  const { run, stop, read } = workloadsOf(cluster);
  let agentsToken, api, web;

  const inMesh = (Name, script, service) =>
    shellJob(Name, script, { group: { Networks: BRIDGE, Services: [{ Name, ...service }] } });
  const self = (token) =>
    fetch(`http://${consul.address}/v1/acl/token/self`, { headers: { "X-Consul-Token": token } });
  const fetched = async () =>
    (
      await cluster.server.drover([
        "alloc",
        "exec",
        "-task=main",
        web.ID,
        "sh",
        "-c",
        "timeout 5 busybox wget -qO- http://$NOMAD_UPSTREAM_ADDR_api",
      ])
    ).stdout;

  before(async () => {
    await consul.start({ acl: true });
    await proxy.start();
    agentsToken = await consul.addToken(RULES);
    const config = `consul {\naddress = "${proxy.address}"\ntoken = "${agentsToken}"\nauto_advertise = false\n}`;
    await cluster.start({ config, device: "uplink", client: 'cni_path = "/usr/lib/cni"' });
    const Upstreams = [{ DestinationName: "api", LocalBindPort: 8080 }];
    [api, web] = await Promise.all([
      run(
        inMesh("api", SERVE, {
          PortLabel: "9001",
          Connect: { SidecarService: {}, SidecarTask: sidecarTask(CALLED) },
        }),
      ),
      run(
        inMesh("web", IDLE, {
          Identity: { Audience: ["consul.io"] },
          PortLabel: "9002",
          Connect: { SidecarService: { Proxy: { Upstreams } }, SidecarTask: sidecarTask(CALLER) },
        }),
      ),
    ]);
  });
  after(async () => {
    await cluster.stop().finally(() => {
      proxy.stop();
      return consul.stop();
    });
    shell("ip link delete nomad || true");
  });

  it("carries traffic between two jobs while an intention allows it, and across the agent's death", async () => {
    const intention = { SourceName: "web", DestinationName: "api", SourceType: "consul" };
    const { ID } = await consul.api("POST", "/v1/connect/intentions", { ...intention, Action: "allow" });
    await until("the page", async () => (await fetched()) === "hello\n");
    await cluster.clients[0].kill();
    await cluster.clients[0].start();
    await until("the page again", async () => (await fetched()) === "hello\n");

    await consul.api("PUT", `/v1/connect/intentions/${ID}`, { ...intention, Action: "deny" });
    const before = proxy.callsTo("/v1/agent/connect/authorize").length;
    await until("the page to be refused", async () => (await fetched()) === "");
    expect(proxy.callsTo("/v1/agent/connect/authorize").length, "the proxy asked Consul").to.be.above(before);
    await consul.api("PUT", `/v1/connect/intentions/${ID}`, { ...intention, Action: "allow" });
    await until("the page once more", async () => (await fetched()) === "hello\n");
  });

  it("writes Envoy's bootstrap, with how it was made, and has its token nowhere else", async () => {
    const file = (name) => read(api, name, "connect-proxy-api");
    const [token, id] = [file("secrets/si_token"), `_nomad-task-${api.ID}-group-app-api-9001-sidecar-proxy`];
    const args = file("secrets/.envoy_bootstrap.cmd").trim().split(" ");
    expect(args.filter((word) => word.startsWith("-")).join(" ")).to.equal(
      "-grpc-addr -http-addr -admin-bind -address -proxy-id -token -bootstrap",
    );
    expect(args).to.include.members(["connect", "envoy", id, token]);
    const bootstrap = file("secrets/envoy_bootstrap.json");
    expect(JSON.parse(bootstrap).node).to.include({ id, cluster: "api" });
    expect(bootstrap).to.include(token).and.include("alloc/tmp/consul_grpc.sock");
    expect(JSON.parse(file("secrets/.envoy_bootstrap.env")).join()).to.include("PATH=");
    expect(read(api, "logs/envoy_bootstrap.stderr.0", "alloc")).to.be.a("string");
    const folder = `${cluster.clients[0].dataDir}/alloc`;
    const holders = (secret) =>
      shell(`grep -rlF -D skip ${secret} ${folder} || true`).split("\n").filter(Boolean);
    expect(holders(token).filter((path) => !path.includes("/secrets/"))).to.eql([]);
    expect(holders(agentsToken)).to.eql([]);
  });

  it("passes Envoy's gRPC on to Consul", () => {
    const socket = `${cluster.clients[0].dataDir}/alloc/${api.ID}/alloc/tmp`;
    const answer = shell(
      `cd ${socket}; curl -s -m 10 -i -H content-type:application/grpc -d '' --http2-prior-knowledge --unix-socket consul_grpc.sock http://consul/no.Such/Method`,
    );
    expect(answer).to.include("grpc-status: 12");
  });

  it("gives a native task its token and the way to Consul", async () => {
    const script = `consul acl token read -self >local/out 2>&1; echo done >>local/out; ${IDLE}`;
    const job = inMesh("native", script, { Connect: { Native: true } });
    job.TaskGroups[0].Tasks[0].Resources.MemoryMB = 200;
    const native = await run(job);
    await until("its answer", () => read(native, "local/out").endsWith("done\n"));
    expect(read(native, "local/out")).to.include(`[${native.ID}] [main]`);
    expect(await consul.get("/v1/catalog/connect/native")).to.have.length(1);
  });

  it("registers a mesh gateway with the ports that it has outside its network and inside", async () => {
    const Services = [
      {
        Name: "border",
        PortLabel: "wan",
        Connect: { Gateway: { Mesh: {} }, SidecarTask: sidecarTask(IDLE) },
      },
    ];
    const Networks = [{ Mode: "bridge", DynamicPorts: [{ Label: "wan", To: 8443 }] }];
    const border = await run({ ID: "border", TaskGroups: [{ Name: "edge", Networks, Services }] }, "pending");
    const { Ports } = (await cluster.get(`/v1/allocation/${border.ID}`)).AllocatedResources.Shared;
    const [wan, lan] = Ports.map(({ Value }) => Value);
    const found = await until("the gateway", () =>
      consul.get(`/v1/agent/service/_nomad-task-${border.ID}-group-edge-border-wan`),
    );
    expect(found.Kind).to.equal("mesh-gateway");
    expect(found.TaggedAddresses).to.deep.include({
      lan: { Address: ADDRESS, Port: lan },
      wan: { Address: ADDRESS, Port: wan },
    });
    expect(found.Proxy.Config.envoy_gateway_bind_addresses).to.eql({
      lan: { Address: "0.0.0.0", Port: lan },
      wan: { Address: "0.0.0.0", Port: 8443 },
    });
    await stop(border);
  });

  it("gives a sidecar its service's login or a local token from the servers, until the allocation ends", async () => {
    const tokens = [
      read(api, "secrets/si_token", "connect-proxy-api"),
      read(web, "secrets/si_token", "connect-proxy-web"),
    ];
    expect(await (await self(tokens[0])).json()).to.deep.include({
      Local: true,
      ServiceIdentities: [{ ServiceName: "api" }],
    });
    expect(tokens[1]).to.equal(login.logins[0].token);
    await Promise.all([api, web].map(stop));
    for (const token of tokens)
      await until("the token to go", async () => (await self(token)).status === 403);
    expect(Object.values(await consul.get("/v1/agent/services")).map(({ Service }) => Service)).to.eql([
      "native",
    ]);
  });
});

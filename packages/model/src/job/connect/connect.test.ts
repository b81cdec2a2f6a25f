import { expect } from "chai";
import { accepted } from "../../schema/index.js";
import { writtenJob } from "../../testing/index.js";
import { diffJobs, replacesTasks } from "../job-diff.js";
import { parseJob } from "../job.js";
import { serviceBehind } from "./connect.js";
import { withConnect } from "./expansion.js";

const api = (Connect, more = {}) => ({ Name: "api", PortLabel: "9001", Connect, ...more });
const sidecar = (SidecarService = {}, more = {}) => api({ SidecarService }, more);
const upstream = (DestinationName, LocalBindPort) => ({ DestinationName, LocalBindPort });
const reaching = (...Upstreams) => sidecar({ Proxy: { Upstreams } });
const overriding = (SidecarTask) => api({ SidecarService: {}, SidecarTask });
const gateway = (Gateway, more = {}) => api({ Gateway }, more);
const ingress = (service = {}, listener = {}) =>
  gateway({ Ingress: { Listeners: [{ Port: 8080, Services: [{ Name: "web", ...service }], ...listener }] } });
const terminating = (service = {}) =>
  gateway({ Terminating: { Services: [{ Name: "db", ...service }] } }, { PortLabel: "" });
const check = (more = {}) => ({ Type: "http", Path: "/health", Interval: "5s", Timeout: "1s", ...more });
const network = (Mode) => ({ Networks: [{ Mode, DynamicPorts: [{ Label: "http" }] }] });

const written = (service, group = {}, more = {}) =>
  writtenJob("shop", { group: { ...network("bridge"), Services: [service].flat(), ...group }, ...more });

/** As servers store it. */
function admitted(json) {
  const job = accepted("The job", parseJob(json));
  return { ...job, TaskGroups: job.TaskGroups.map(withConnect) };
}

const groupWith = (service, group?, more?) => admitted(written(service, group, more)).TaskGroups[0];
const refuses = (message, service, group?, more?) =>
  expect(() => accepted("The job", parseJob(written(service, group, more)))).to.throw(message);
const portsOf = ({ Networks }) => Networks[0].DynamicPorts.map(({ Label, To }) => `${Label} ${To}`);

describe("a sidecar", () => {
  it("adds a prestart task that runs Envoy on a node with Consul's gRPC, and a port for it", () => {
    const group = groupWith(sidecar(), { RestartPolicy: { Attempts: 7 } });
    const [, task] = group.Tasks;
    expect(task).to.deep.include({
      Name: "connect-proxy-api",
      Kind: "connect-proxy:api",
      Driver: "docker",
      Lifecycle: { Hook: "prestart", Sidecar: true },
      ShutdownDelay: 5e9,
      Constraints: [
        { LTarget: "${attr.consul.version}", Operand: "semver", RTarget: ">= 1.7.0" },
        { LTarget: "${attr.consul.grpc}", Operand: ">", RTarget: "0" },
      ],
    });
    expect(task.Config).to.have.keys("image", "args").and.include({ image: "${meta.connect.sidecar_image}" });
    expect(task.Resources).to.include({ CPU: 250, MemoryMB: 128 });
    expect(task.RestartPolicy.Attempts).to.equal(7);
    expect(group.Tasks.map((one) => serviceBehind(one, group)?.Name)).to.eql([undefined, "api"]);
    expect(portsOf(group)).to.eql(["http 0", "connect-proxy-api -1"]);
    expect(portsOf(groupWith(sidecar({ Port: "http" })))).to.eql(["http 0"]);
  });

  it("takes sidecar_task's settings, and keeps Envoy's config only with the same driver", () => {
    const taskWith = (parts) => groupWith(overriding(parts)).Tasks[1];
    expect(taskWith({ Config: { image: "mine" } }).Config)
      .to.have.keys("image", "args")
      .and.include({ image: "mine" });
    const own = { Name: "mine", Driver: "raw_exec", Config: { command: "proxy" }, Env: { A: "b" } };
    expect(taskWith(own)).to.deep.include({ ...own, Kind: "connect-proxy:api", ShutdownDelay: 0 });
    expect(taskWith({ Resources: { Cores: 1 } }).Resources).to.include({ CPU: 0, Cores: 1, MemoryMB: 300 });
  });

  it("has its task judged as any other", () => {
    refuses("sidecar_task: In config:", overriding({ Driver: "raw_exec" }));
    refuses("is not a signal", overriding({ KillSignal: "SIGNOPE" }));
    refuses('has the name of another task, "main"', overriding({ Name: "main" }));
    refuses("must be less than the ephemeral disk", overriding({ LogConfig: { MaxFiles: 100 } }));
    refuses('no volume "certs"', overriding({ VolumeMounts: [{ Volume: "certs", Destination: "/c" }] }));
    groupWith(
      sidecar({}, { Checks: [check({ Type: "script", Command: "true", TaskName: "connect-proxy-api" })] }),
    );
  });

  it("is named for its service, whose name is settled before it is placed", () => {
    const named = (Name) => sidecar({}, { Name });
    const { Tasks } = groupWith(named("${NOMAD_JOB_NAME}-${NOMAD_META_tier}"), { Meta: { tier: "gold" } });
    expect(Tasks[1].Kind).to.equal("connect-proxy:shop-gold");
    expect(groupWith(sidecar(), {}, { task: { Name: "connect-proxy-api" } }).Tasks[1].Name).to.equal(
      "connect-proxy-api-envoy",
    );
    refuses("must be known before it is placed", named("api-${NOMAD_ALLOC_INDEX}"));
    refuses("must not contain uppercase", named("Api"));
    refuses('More than one Connect service is named "api"', [sidecar(), sidecar({}, { PortLabel: "1" })]);
  });

  it("lets each exposed check through, on a new port unless it names one", () => {
    const Checks = [check({ Expose: true }), check({ Expose: true, PortLabel: "http", Path: "/b" }), check()];
    const group = groupWith(sidecar({}, { Checks }));
    const [{ Checks: checks, Connect }] = group.Services;
    expect(checks.map(({ PortLabel }) => PortLabel)).to.eql(["svc_api_ck_1", "http", ""]);
    expect(Connect.SidecarService.Proxy.Expose.Paths).to.eql([
      { Path: "/health", Protocol: "", LocalPathPort: 9001, ListenerPort: "svc_api_ck_1" },
      { Path: "/b", Protocol: "", LocalPathPort: 9001, ListenerPort: "http" },
    ]);
    expect(portsOf(group)).to.include("svc_api_ck_1 -1");
    refuses("unable to determine local service port", sidecar({}, { Checks, PortLabel: "http" }));
    refuses("requires use of sidecar_service", api(null, { Checks }));
  });

  it("reads exposed paths as older tools spell them", () => {
    const path = { Path: "/m", Protocol: "http", LocalPathPort: 1, ListenerPort: "http" };
    const [{ Connect }] = groupWith(sidecar({ Proxy: { ExposeConfig: { Path: [path] } } })).Services;
    expect(Connect.SidecarService.Proxy.Expose).to.eql({ Paths: [path] });
  });

  it("is refused where it could not work", () => {
    refuses("exactly one network", sidecar(), { Networks: [] });
    refuses('invalid network mode for Consul Connect: "host"', sidecar(), network(""));
    refuses("provider nomad cannot include Connect", sidecar({}, { Provider: "nomad" }));
    refuses('only services defined in a "group"', [], {}, { task: { Services: [sidecar()] } });
    refuses("exclusively native", api({ Native: true, SidecarService: {} }));
    refuses("exclusively native", api({}));
    refuses("tcp checks are not valid", sidecar({}, { Checks: [check({ Type: "tcp" })] }));
    refuses("same address for upstreams (127.0.0.1:1)", reaching(upstream("a", 1), upstream("b", 1)));
    refuses("either local_bind_port or", reaching(upstream("a", 0)));
    refuses("consul-cni plugin", sidecar({ Proxy: { TransparentProxy: {} } }));
    refuses(
      '"gone" is not a port',
      sidecar({ Proxy: { Expose: { Paths: [{ Path: "/", ListenerPort: "gone" }] } } }),
    );
  });
});

describe("a native service", () => {
  it("marks the task that it names, or the only one", () => {
    const native = (more?) => api({ Native: true }, more);
    const Tasks = ["a", "b"].map((Name) => ({ Name, Driver: "raw_exec", Config: { command: "true" } }));
    const kindsOf = (service, group) => groupWith(service, group).Tasks.map(({ Kind }) => Kind);
    expect(kindsOf(native(), { Networks: [] })).to.eql(["connect-native:api"]);
    expect(kindsOf(native({ TaskName: "b" }), { Tasks })).to.eql(["", "connect-native:api"]);
    refuses("requires setting the task", native(), { Tasks });
    refuses("task c named by Consul Connect Native service api does not exist", native({ TaskName: "c" }));
  });

  it("is the only way for a task to stand for a service", () => {
    refuses("matches no Connect service", sidecar(), {}, { task: { Kind: "connect-native:payments" } });
  });
});

describe("a gateway", () => {
  const bindsOf = ({ Services }) =>
    Object.values<any>(Services[0].Connect.Gateway.Proxy.EnvoyGatewayBindAddresses).map(
      ({ Name, Address, Port }) => `${Name} ${Address}:${Port}`,
    );

  it("is a main task, so its group needs no other", () => {
    const { Tasks } = groupWith(ingress(), { Tasks: [] });
    expect(Tasks).to.have.length(1);
    expect(Tasks[0]).to.include({
      Name: "connect-ingress-api",
      Kind: "connect-ingress:api",
      Lifecycle: null,
    });
    refuses("task is required", [], { Tasks: [] });
  });

  it("binds every address of a network of its own, and is left alone in the host's", () => {
    expect(bindsOf(groupWith(ingress()))).to.eql(["web 0.0.0.0:8080"]);
    const onHost = groupWith(ingress(), network("host"));
    expect(bindsOf(onHost)).to.eql([]);
    expect(onHost.Tasks[1].Config).to.include({
      network_mode: "host",
      image: "${meta.connect.gateway_image}",
    });
  });

  it("is given the ports that its kind needs", () => {
    const out = groupWith(terminating());
    expect(out.Services[0].PortLabel).to.equal("connect-terminating-api");
    expect([portsOf(out)[1], bindsOf(out)]).to.eql(["connect-terminating-api -1", ["default 0.0.0.0:-1"]]);
    const mesh = groupWith(gateway({ Mesh: {} }, { PortLabel: "http" }));
    expect([portsOf(mesh)[1], bindsOf(mesh)]).to.eql([
      "connect-mesh-api-lan -1",
      ["lan 0.0.0.0:-1", "wan 0.0.0.0:-1"],
    ]);
  });

  it("is refused where Consul would refuse it", () => {
    refuses("One Consul Gateway Configuration must be set", gateway({}));
    refuses("service.port must be set", gateway({ Mesh: {} }, { PortLabel: "" }));
    refuses('wildcard name for "tcp"', ingress({ Name: "*" }));
    refuses("associating hosts", ingress({ Hosts: ["a"] }));
    refuses("service is required", ingress({}, { Services: [] }));
    refuses("requires ca_file", terminating({ SNI: "db" }));
    refuses("must both be set", terminating({ CAFile: "a", CertFile: "b" }));
  });
});

describe("a job with Connect", () => {
  it("is the same when it is read back and submitted again", () => {
    for (const service of [
      sidecar({}, { Checks: [check({ Expose: true })] }),
      overriding({ Name: "mine", Driver: "raw_exec", Config: { command: "proxy" } }),
      api({ Native: true }),
      ingress(),
      terminating(),
      gateway({ Mesh: {} }),
    ]) {
      const stored = admitted(written(service));
      expect(admitted(JSON.parse(JSON.stringify(stored)))).to.eql(stored);
    }
  });

  it("replaces its tasks for what a proxy reads at its start, and not for tags", () => {
    const replaces = (from, to) => replacesTasks(admitted(written(from)), admitted(written(to)), "app");
    expect(replaces(sidecar(), sidecar({ Tags: ["a"], Meta: { a: "b" } }))).to.equal(false);
    expect(replaces(reaching(upstream("a", 1)), reaching(upstream("a", 2)))).to.equal(true);
    expect(replaces(sidecar(), sidecar({}, { PortLabel: "9002" }))).to.equal(true);
    expect(replaces(sidecar({}, { Identity: { Audience: ["a"] } }), sidecar())).to.equal(true);
    expect(replaces(sidecar(), api(null))).to.equal(true);
    expect(replaces(ingress(), ingress({ Name: "other" }))).to.equal(true);
  });

  it("shows a changed upstream in a plan", () => {
    const [before, after] = [1, 2].map((port) => admitted(written(reaching(upstream("db", port)))));
    let at: any = diffJobs(before, after).TaskGroups[0];
    const names = [];
    while (at.Objects.length > 0) names.push((at = at.Objects[0]).Name);
    expect(names).to.eql(["Service", "ConsulConnect", "SidecarService", "ConsulProxy", "ConsulUpstreams"]);
    expect(at.Fields.find(({ Type }) => Type === "Edited")).to.include({ Name: "LocalBindPort", New: "2" });
  });
});

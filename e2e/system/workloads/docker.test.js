// Docker tasks as users run them: through a real cluster, daemon and registry.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE } from "../../support/workloads.js";
import { ACCOUNT, Registry } from "./support/docker-registry.js";
import { Docker } from "./support/docker.js";
import { networkTraces, NO_TRACES, shell } from "./support/leftovers.js";

const SERVE = "trap exit TERM; hostname >/local/index.html; httpd -f -v -p $NOMAD_PORT_http -h /local & wait";
const HTTP = { DynamicPorts: [{ Label: "http", To: 8080 }] };

describe("docker tasks", () => {
  const [docker, registry, cluster] = [new Docker(), new Registry(), new Cluster()];
  let client, image;

  const dockerJob = (id, script, { config, task, ...more } = {}) =>
    shellJob(id, script, {
      ...more,
      task: {
        Driver: "docker",
        Config: { image, command: "sh", args: ["-c", script], ...config },
        Resources: { CPU: 10, MemoryMB: 32 },
        ...task,
      },
    });
  async function run(job, status = "running") {
    await cluster.register(job);
    return (await cluster.allocations(job.ID, status))[0].ID;
  }
  const stateOf = async (id) => (await cluster.get(`/v1/allocation/${id}`)).TaskStates.main;
  const eventOf = async (id, type) => (await stateOf(id)).Events.find(({ Type }) => Type === type);
  const folderOf = (id, path) => join(client.dataDir, "alloc", id, path);
  const logOf = (id, stream) => readFileSync(folderOf(id, `alloc/logs/main.${stream}.0`), "utf8");
  async function pageOf(id) {
    const [{ HostIP, Value }] = (await cluster.get(`/v1/allocation/${id}`)).AllocatedResources.Shared.Ports;
    const get = () => fetch(`http://${HostIP}:${Value}`, { signal: AbortSignal.timeout(2000) });
    return until("the page", async () => (await get()).text());
  }

  /** Kills the agent under a service, which must go on serving, and be the same container to the next agent. */
  async function outlivesAgent(id) {
    const page = await pageOf(id);
    const { State } = await docker.inspect(`main-${id}`);
    await client.kill();
    expect(await pageOf(id)).to.equal(page);
    await client.start();
    expect(await pageOf(id)).to.equal(page);
    await until("a line for each request", () => logOf(id, "stderr").match(/response:200/g)?.length === 3);
    expect((await docker.inspect(`main-${id}`)).State).to.include({ Pid: State.Pid, Running: true });
    expect(await stateOf(id)).to.include({ State: "running", Restarts: 0 });
    return page;
  }

  before(async () => {
    await Promise.all([docker.start(), registry.start()]);
    image = await registry.publish("busybox:1");
    const gc = `gc {
      image_delay = "1s"
      dangling_containers {
        period         = "1s"
        creation_grace = "0s"
      }
    }`;
    await cluster.start({ device: "uplink", client: 'cni_path = "/usr/lib/cni"', config: docker.plugin(gc) });
    [client] = cluster.clients;
  });
  afterEach("leaves nothing", async () => {
    for (const { ID } of await cluster.get("/v1/jobs")) await cluster.server.api("DELETE", `/v1/job/${ID}`);
    await until("the containers to go", async () => (await docker.containers()).length === 0);
    await until(
      "the namespaces to go",
      () => networkTraces().namespaces.length + networkTraces().interfaces.length === 0,
    );
    expect(networkTraces()).to.eql(NO_TRACES);
  });
  after(async () => {
    await cluster.stop().finally(() => Promise.all([docker.stop(), registry.stop()]));
    shell("ip link delete nomad 2>&1 || true");
  });

  it("are offered by a node whose daemon answers", async () => {
    const { Drivers, Attributes } = await cluster.get(`/v1/node/${(await cluster.get("/v1/nodes"))[0].ID}`);
    expect(Drivers.docker).to.include({ Detected: true, Healthy: true });
    expect(Attributes).to.include({
      "driver.docker.version": await docker.cli("version", "--format", "{{.Server.Version}}"),
      "driver.docker.bridge_ip": "172.17.0.1",
    });
  });

  it("run a service from a private registry, reached through its mapped port, which survives a killed agent", async () => {
    await registry.publish("private:1");
    const config = { image: `${registry.locked}/private:1`, auth: [ACCOUNT], ports: ["http"] };
    const id = await run(dockerJob("private", SERVE, { config, group: { Networks: [HTTP] } }));
    expect(await eventOf(id, "Driver")).to.include({ DisplayMessage: "Downloading image" });
    const firstOutput = client.output;
    await outlivesAgent(id);
    const stats = await cluster.get(`/v1/client/allocation/${id}/stats`);
    expect(stats.ResourceUsage.MemoryStats).to.have.property("RSS").that.is.a("number");
    const seen = JSON.stringify([
      firstOutput,
      client.output,
      await stateOf(id),
      await client.get("/v1/agent/self"),
    ]);
    expect(seen).to.not.include(ACCOUNT.password);

    await cluster.server.api("DELETE", "/v1/job/private");
    await until("the image to be removed", async () => !(await docker.images()).includes(config.image));
  });

  it("run a bridge-mode service from a pulled image, reached through its mapped port, which survives a killed agent", async () => {
    const Networks = [{ ...HTTP, Mode: "bridge", Hostname: "web-${NOMAD_ALLOC_INDEX}" }];
    const config = { image: await registry.publish("bridged:1"), ports: ["http"] };
    const job = dockerJob("bridged", SERVE, { config, group: { Networks } });
    const id = await run(job);
    expect(registry.pulls).to.include("bridged:1");
    expect(await outlivesAgent(id)).to.equal("web-0\n");
    expect((await docker.inspect(`main-${id}`)).HostConfig.PortBindings).to.equal(null);
  });

  it("have their true exit code and all their logs when they exit while the agent is dead", async () => {
    const script =
      "seq 1 100; until [ -e /local/go ]; do sleep 0.05; done; seq 101 20000; echo oh >&2; exit 42";
    const id = await run(dockerJob("unwatched", script, { type: "batch", group: ONCE }));
    await until("its first lines", () => logOf(id, "stdout").endsWith("100\n"));
    await client.kill();
    writeFileSync(folderOf(id, "main/local/go"), "");
    await docker.cli("wait", `main-${id}`);
    await client.start();
    await cluster.allocations("unwatched", "failed");
    expect((await eventOf(id, "Terminated")).Details).to.include({ exit_code: "42" });
    expect(logOf(id, "stdout")).to.equal(shell("seq 1 20000"));
    expect(logOf(id, "stderr")).to.equal("oh\n");
  });

  it("are killed at their memory limit, and reported so", async () => {
    const script = "exec dd if=/dev/zero of=/dev/null bs=200M count=1";
    const id = await run(dockerJob("greedy", script, { type: "batch", group: ONCE }), "failed");
    expect((await eventOf(id, "Terminated")).Details).to.include({ exit_code: "137", oom_killed: "true" });
  });

  it("fail at once on a gate, which the event names", async () => {
    const group = { ReschedulePolicy: ONCE.ReschedulePolicy };
    const id = await run(dockerJob("nosy", "", { config: { volumes: ["/:/host"] }, group }), "failed");
    expect((await eventOf(id, "Driver Failure")).DisplayMessage).to.include("volumes.enabled");
  });

  it("have their image pulled before the old version is stopped", async () => {
    const version = (name) =>
      dockerJob("rolling", SERVE, { config: { image: name, ports: ["http"] }, group: { Networks: [HTTP] } });
    const old = await run(version(image));
    const next = await registry.publish("rolling:latest");
    const resume = registry.stall();
    try {
      await cluster.register(version(next));
      await until("the pull to begin", () => registry.pulls.includes("rolling:latest"));
      await pageOf(old);
      expect(await eventOf(old, "Killing")).to.equal(undefined);
    } finally {
      resume();
    }
    await cluster.allocations("rolling", "complete");
    const [{ ID }] = await cluster.allocations("rolling");
    expect((await docker.inspect(`main-${ID}`)).Config.Image).to.equal(next);
    expect(registry.pulls.filter((name) => name === "rolling:latest")).to.have.length(1);
  });

  it("come back in their group's network after the daemon restarts, while a stray is removed", async () => {
    const group = { Networks: [{ ...HTTP, Mode: "bridge" }], RestartPolicy: { Delay: 1e6 } };
    const id = await run(dockerJob("steady", SERVE, { group }));
    await pageOf(id);
    const owner = (await docker.inspect(`main-${id}`)).Config.Labels["drover.owner"];
    await docker.halt();
    await docker.start();
    await until("it to restart", async () => (await stateOf(id)).Restarts === 1);
    await pageOf(id);

    await docker.cli(
      "create",
      "--name=stray",
      `--label=drover.owner=${owner}`,
      "--label=drover.run=lost",
      image,
    );
    await until("the stray to go", async () => !(await docker.containers()).includes("stray"));
    expect(await docker.containers())
      .to.have.length(2)
      .and.include(`main-${id}`);
  });

  describe("with services", () => {
    const timing = { Interval: "1s", Timeout: "5s" };
    const page = { Name: "page", Type: "http", Path: "/", ...timing };
    const service = (Name, more) => ({ Name, Provider: "nomad", PortLabel: "http", ...more });
    const passing = (name) =>
      until(`${name} to pass`, async () => {
        const [found] = await cluster.get(`/v1/service/${name}?passing=true`);
        return `${found.Address} ${found.Port}`;
      });

    it("give their own address under address_mode driver, and run script checks inside", async () => {
      const script = {
        Name: "inside",
        Type: "script",
        Command: "cat",
        Args: ["/local/index.html"],
        ...timing,
      };
      const Services = [
        service("inner", { AddressMode: "driver", Checks: [script] }),
        service("outer", { Checks: [page] }),
      ];
      const parts = { config: { ports: ["http"] }, group: { Networks: [HTTP] }, task: { Services } };
      const id = await run(dockerJob("found", SERVE, parts));
      const { NetworkSettings, Config } = await docker.inspect(`main-${id}`);
      const [{ HostIP, Value }] = (await cluster.get(`/v1/allocation/${id}`)).AllocatedResources.Shared.Ports;
      expect(await passing("inner")).to.equal(`${NetworkSettings.IPAddress} 8080`);
      expect(await passing("outer")).to.equal(`${HostIP} ${Value}`);
      const results = Object.values(await cluster.get(`/v1/client/allocation/${id}/checks`));
      expect(results.find(({ Check }) => Check === "inside").Output).to.equal(`${Config.Hostname}\n`);
    });

    it("advertise their address on a network of the user's, by IPv6 if they ask", async () => {
      await docker.cli(
        "network",
        "create",
        "--subnet=172.30.0.0/24",
        "--ipv6",
        "--subnet=fd00:30::/64",
        "own",
      );
      try {
        const on = (name, config) =>
          dockerJob(name, SERVE, {
            config: { network_mode: "own", ports: ["http"], ...config },
            group: { Networks: [HTTP] },
            task: { Services: [service(name)] },
          });
        await run(on("four", { ipv4_address: "172.30.0.9", port_map: { http: 81 } }));
        await run(on("six", { ipv6_address: "fd00:30::9", advertise_ipv6_address: true }));
        expect([await passing("four"), await passing("six")]).to.eql(["172.30.0.9 81", "fd00:30::9 8080"]);
      } finally {
        for (const id of ["four", "six"]) await cluster.server.api("DELETE", `/v1/job/${id}`);
        await until("the network to go", () => docker.cli("network", "rm", "own"));
      }
    });

    it("are found and checked inside their group's network under address_mode alloc", async () => {
      const Services = [
        service("near", { AddressMode: "alloc", Checks: [{ ...page, AddressMode: "alloc" }] }),
      ];
      const id = await run(
        dockerJob("near", SERVE, { group: { Networks: [{ ...HTTP, Mode: "bridge" }], Services } }),
      );
      const { NetworkStatus } = await cluster.get(`/v1/allocation/${id}`);
      expect(await passing("near")).to.equal(`${NetworkStatus.Address} 8080`);
    });
  });

  it("have their templates inside the container, and are signalled and run scripts there", async () => {
    const put = (k) => cluster.server.api("PUT", "/v1/var/nomad/jobs/rendered", { Items: { k } });
    const text = '{{ with nomadVar "nomad/jobs/rendered" }}{{ .k }}{{ end }}';
    const quick = { EmbeddedTmpl: text, Splay: 0, Wait: { Min: 1e6 } };
    const ChangeScript = { Command: "cp", Args: ["/alloc/b", "/local/copy"] };
    const Templates = [
      { ...quick, DestPath: "${NOMAD_SECRETS_DIR}/a", Perms: "400", Uid: 1234, ChangeMode: "signal" },
      { ...quick, DestPath: "${NOMAD_ALLOC_DIR}/b", ChangeMode: "script", ChangeScript },
      { DestPath: "local/env", EmbeddedTmpl: 'FIRST={{ file "/secrets/a" }}', Envvars: true, Once: true },
    ];
    await put("one");
    const script =
      "trap 'echo $FIRST $(cat /secrets/a)' HUP; stat -c '%u %a' /secrets/a; sleep 600 & while :; do wait; done";
    const id = await run(
      dockerJob("rendered", script, { task: { User: "1234", KillTimeout: 1e8, Templates } }),
    );
    await until("its start", () => logOf(id, "stdout") === "1234 400\n");
    await put("two");
    await until("the signal", () => logOf(id, "stdout") === "1234 400\none two\n");
    await until("the script", () => readFileSync(folderOf(id, "main/local/copy"), "utf8") === "two");
  });

  it("have their token and the API's socket inside the container", async () => {
    const script = `echo $NOMAD_UNIX_ADDR; stat -c '%u %a %F' /secrets/nomad_token /secrets/api.sock
      test "$NOMAD_TOKEN" = "$(cat /secrets/nomad_token)"`;
    const task = { User: "1234", Identity: { Env: true, File: true } };
    const id = await run(dockerJob("known", script, { type: "batch", group: ONCE, task }), "complete");
    expect(logOf(id, "stdout")).to.equal("unix:///secrets/api.sock\n1234 600 regular file\n0 666 socket\n");
  });
});

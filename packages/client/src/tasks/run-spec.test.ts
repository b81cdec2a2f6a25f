import { expect } from "chai";
import { Rig, storedJob } from "../testing/rig.js";

describe("what a driver is told", () => {
  let rig;
  const hostVolumes = [
    { Name: "disk", Path: "/srv/disk", ReadOnly: false },
    { Name: "certs", Path: "/srv/certs", ReadOnly: true },
  ];
  beforeEach(async () => {
    rig = new Rig(0, { cores: 8 });
    await rig.listen("s1");
    await rig.start({ hostVolumes, meta: { domain: "example.test" } });
  });

  const shares = (ReservedCores, Ports = []) => ({
    AllocatedResources: {
      Tasks: {
        main: {
          Cpu: { CpuShares: 100, ReservedCores },
          Memory: { MemoryMB: 64, MemoryMaxMB: 0 },
          Devices: [],
        },
      },
      Shared: { DiskMB: 300, Ports },
    },
  });
  const failure = () => rig.state("a").Events.find(({ Type }) => Type === "Driver Failure").DisplayMessage;

  it("gives a task its own cores, and keeps all others off them for as long as it has them", async () => {
    await rig.place("a", storedJob("before"));
    await rig.place("b", storedJob("pinned"), shares([0, 1, 2, 3, 6]));
    await rig.place("c", storedJob("after"));
    const cores = () => rig.driver.running.map((run) => run.cores.join());
    expect(cores()).to.eql(["4,5,7", "0,1,2,3,6", "4,5,7"]);
    expect(rig.driver.runs.map(({ spec }) => spec.env.NOMAD_CPU_CORES)).to.eql([
      undefined,
      "0-3,6",
      undefined,
    ]);

    rig.crash();
    await rig.start();
    expect(cores()).to.eql(["4,5,7", "0,1,2,3,6", "4,5,7"]);
    rig.servers.stop("b");
    await rig.settle();
    expect(cores()).to.eql(["", ""]);
  });

  it("fills in the servers, searches and options of the group's dns", async () => {
    const DNS = {
      Servers: ["${attr.unique.network.ip-address}", "10.0.0.2"],
      Searches: ["${NOMAD_JOB_ID}.${meta.domain}"],
      Options: ["ndots:${NOMAD_ALLOC_INDEX}"],
    };
    await rig.place("a", storedJob("j", { group: { Networks: [{ DNS }] } }));
    expect(rig.driver.runs[0].spec.network.dns).to.eql({
      Servers: ["127.0.0.1", "10.0.0.2"],
      Searches: ["j.example.test"],
      Options: ["ndots:0"],
    });
  });

  for (const server of ["${meta.missing}", "10.0.0.1\nnameserver 10.0.0.2"])
    it(`fails a task whose dns server is ${JSON.stringify(server)}`, async () => {
      await rig.place("a", storedJob("j", { group: { Networks: [{ DNS: { Servers: [server] } }] } }));
      expect(failure()).to.include("is not one word, or names no variable");
    });

  it("names another task's ports for that task, and does not hand them over", async () => {
    const port = (Task, Value) => ({ Task, Label: "http", HostIP: "10.0.0.1", Value, To: 0 });
    await rig.place("a", storedJob("j"), shares([], [port("main", 1), port("other", 2)]));
    const { env, network } = rig.driver.runs[0].spec;
    expect([env.NOMAD_PORT_http, env.NOMAD_ADDR_other_http]).to.eql(["1", "10.0.0.1:2"]);
    expect(network.ports).to.eql([port("main", 1)]);
  });

  describe("of volumes", () => {
    const volume = (Source, ReadOnly = false) => ({ Type: "host", Source, ReadOnly });
    const job = storedJob("j", {
      group: { Volumes: { rw: volume("disk"), ro: volume("disk", true), certs: volume("certs") } },
      task: {
        VolumeMounts: [
          { Volume: "rw", Destination: "data/${NOMAD_JOB_ID}" },
          { Volume: "rw", Destination: "/a", ReadOnly: true },
          { Volume: "ro", Destination: "/b/../../b" },
          { Volume: "certs", Destination: "/c" },
        ],
      },
    });

    it("is read-only if the task, the group or the node says so", async () => {
      Object.assign(rig.driver.capabilities, { mounts: true });
      await rig.place("a", job);
      const { mounts } = rig.driver.runs[0].spec;
      expect(mounts.map(({ hostPath, taskPath, isReadOnly }) => [hostPath, taskPath, isReadOnly])).to.eql([
        ["/srv/disk", "/data/j", false],
        ["/srv/disk", "/a", true],
        ["/srv/disk", "/b", true],
        ["/srv/certs", "/c", true],
      ]);
    });

    it("is nothing, if it cannot mount them", async () => {
      await rig.place("a", job);
      expect([failure(), rig.driver.runs]).to.eql([
        'task driver "raw_exec" does not support host volumes',
        [],
      ]);
    });
  });
});

import { seconds } from "@drover/base";
import { report } from "@drover/fsm/testing";
import { sampleFingerprint, sampleJob, sampleSchedulerConfig } from "@drover/model/testing";
import { expect } from "chai";
import { misfit } from "../plans/check.js";
import { asking, failure, fleet, having, nodesOf } from "../testing/shapes.js";
import { Workbench } from "../testing/workbench.js";

const given = (bench, id) => bench.live(id).map(({ AllocatedResources }) => AllocatedResources.Tasks.main);

/** Two plans that are each fine alone. Gives what the applier says of the second, once the first is in. */
function clash(bench, first, second) {
  const [late] = bench.draw(second.ID, bench.register(second).EvalID).parts;
  bench.deploy(first);
  return misfit(late, bench.tables, bench.nodes);
}

describe("tasks that never run at once", () => {
  const task = (Resources, Name, i) => {
    const [Hook, sidecar] = Name.split(" ");
    const Lifecycle = Hook === "main" ? null : { Hook, Sidecar: sidecar !== undefined };
    return { Name: `t${i}`, Driver: "raw_exec", Config: { command: "true" }, Resources, Lifecycle };
  };
  const fits = (names, Resources) => {
    const bench = new Workbench({ n: {} });
    const Tasks = [task({}, "main", "s"), ...names.map((name, i) => task(Resources, name, i))];
    bench.deploy(sampleJob("j", { group: { Tasks } }));
    return bench.live("j").length === 1;
  };

  // As Nomad decides them, for two tasks that each need more than half of the node.
  for (const [names, share] of [
    [["prestart", "main"], true],
    [["main", "poststop"], true],
    [["main", "poststop sidecar"], true],
    [["prestart sidecar", "poststop"], true],
    [["prestart", "poststart sidecar"], true],
    [["prestart sidecar", "main"], false],
    [["main", "poststart"], false],
    [["main", "poststart sidecar"], false],
  ] as const)
    it(`${share ? "include" : "do not include"} ${names.join(" and ")}, in sharing CPU and memory`, () => {
      expect([fits(names, { MemoryMB: 5000 }), fits(names, { CPU: 2500 })]).to.eql([share, share]);
    });

  it("still have cores of their own", () => {
    expect(fits(["prestart", "main"], { Cores: 3 })).to.equal(false);
  });
});

describe("cores", () => {
  it("are each given to one task, with their share of the node's MHz", () => {
    const { ReservedResources } = sampleFingerprint("");
    const bench = new Workbench({
      n: { ReservedResources: { ...ReservedResources, Cpu: { CpuShares: 0, ReservedCpuCores: [0] } } },
    });
    const made = bench.deploy(asking("web", { Cores: 1 }, { group: { Count: 4 } }));
    expect(given(bench, "web").map(({ Cpu }) => Cpu)).to.eql(
      [1, 2, 3].map((core) => ({ CpuShares: 1000, ReservedCores: [core] })),
    );
    expect(failure(made).DimensionExhausted).to.eql({ cores: 1 });
    expect(failure(bench.deploy(asking("shared", { CPU: 1 }))).DimensionExhausted).to.eql({ cpu: 1 });
  });

  it("are checked by the applier", () => {
    expect(clash(new Workbench({ n: {} }), asking("a", { Cores: 1 }), asking("b", { Cores: 1 }))).to.include(
      "cores",
    );
  });
});

describe("memory_max", () => {
  it("is granted only where memory is oversubscribed, and takes no room", () => {
    const bench = new Workbench({ n: {} });
    const resources = { MemoryMB: 100, MemoryMaxMB: 50_000 };
    bench.deploy(asking("before", resources));
    bench.config = sampleSchedulerConfig({ MemoryOversubscriptionEnabled: true });
    bench.deploy(asking("after", resources));
    expect(["before", "after"].map((id) => given(bench, id)[0].Memory.MemoryMaxMB)).to.eql([0, 50_000]);
  });
});

describe("host networks", () => {
  const address = (Alias, Address, ReservedPorts = "") => ({ Family: "ipv4", Alias, Address, ReservedPorts });
  const on = (...Addresses) => having({ NodeNetworks: [{ Mode: "host", Device: "eth0", Addresses }] });
  const listening = (...ReservedPorts) => sampleJob("web", { group: { Networks: [{ ReservedPorts }] } });
  const twoHomed = on(address("default", "10.0.0.1"), address("public", "192.0.2.1", "443"));

  it("give one port number on each address, and may be named by a node's meta", () => {
    const bench = new Workbench({ plain: {}, n: { ...twoHomed, Meta: { net: "public" } } });
    bench.deploy(
      listening({ Label: "in", Value: 80 }, { Label: "out", Value: 80, HostNetwork: "${meta.net}" }),
    );
    expect(bench.live("web")[0].AllocatedResources.Shared.Ports.map(({ HostIP }) => HostIP)).to.eql([
      "10.0.0.1",
      "192.0.2.1",
    ]);
  });

  it("tell a node that lacks one from a node that keeps the port", () => {
    const bench = new Workbench({ plain: {}, n: twoHomed });
    expect(
      failure(bench.deploy(listening({ Label: "tls", Value: 443, HostNetwork: "public" }))),
    ).to.deep.include({
      ConstraintFiltered: { 'missing host network "public" for port "tls"': 1 },
      DimensionExhausted: { "network: reserved port collision tls=443": 1 },
    });
  });

  it("never give a port twice on an address that two of them share", () => {
    const bench = new Workbench({
      n: on(address("default", "10.0.0.1"), address("private", "10.0.0.1", "22")),
    });
    expect(
      failure(
        bench.deploy(listening({ Label: "a", Value: 80 }, { Label: "b", Value: 80, HostNetwork: "private" })),
      ).NodesExhausted,
    ).to.equal(1);
    expect(failure(bench.deploy(listening({ Label: "ssh", Value: 22 }))).NodesExhausted).to.equal(1);
  });
});

describe("devices", () => {
  const gpus = (Name, memoryMiB, ...ids) => ({
    Vendor: "nvidia",
    Type: "gpu",
    Name,
    Attributes: { memory: { Int: memoryMiB, Unit: "MiB" }, driver: { String: "535.10.1", Unit: "" } },
    Instances: ids.map((ID) => ({ ID, Healthy: ID !== "sick", HealthDescription: "" })),
  });
  const machine = () =>
    new Workbench({
      bare: {},
      n: having({ Devices: [gpus("T4", 16_384, "t1", "t2", "sick"), gpus("A100", 81_920, "a1")] }),
    });
  const idsGiven = (bench, id) =>
    given(bench, id).map(({ Devices }) => Devices.flatMap(({ DeviceIDs }) => DeviceIDs));
  const where = (LTarget, Operand, RTarget) => ({
    Name: "gpu",
    Constraints: [{ LTarget, Operand, RTarget }],
  });

  const requests = [
    [{ Name: "nvidia/gpu/A100" }, ["a1"]],
    [{ Name: "nvidia/gpu", Count: 2 }, ["t1", "t2"]],
    [{ Name: "gpu", Count: 3 }, undefined],
    [{ Name: "amd/gpu" }, undefined],
    [where("${device.attr.memory}", ">", "17.2 GB"), ["a1"]],
    [where("${device.attr.memory}", "=", "16GiB"), ["t1"]],
    [where("${device.attr.memory}", ">", "1 GHz"), undefined],
    [where("${device.attr.driver}", "version", "< 535.9"), undefined],
    [where("${device.model}", "regexp", "^A"), ["a1"]],
    [where("${device.ids}", "set_contains", "t2,sick"), ["t2"]],
    [{ Name: "gpu", Affinities: [{ LTarget: "${device.model}", RTarget: "T4", Weight: -50 }] }, ["a1"]],
  ];
  for (const [request, ids] of requests) {
    it(`answer ${JSON.stringify(request)} with ${ids?.join(" and ") ?? "nothing"}`, () => {
      const bench = machine();
      const made = bench.deploy(asking("web", { Devices: [request] }));
      if (ids) expect(idsGiven(bench, "web")).to.eql([ids]);
      else expect(failure(made).ConstraintFiltered).to.eql({ "missing devices": 2 });
    });
  }

  it("are each given once, until the task that holds one has gone", () => {
    const bench = machine();
    const job = asking(
      "web",
      { Devices: [{ Name: "gpu" }] },
      { job: { Type: "batch" }, group: { Count: 4 } },
    );
    expect(failure(bench.deploy(job)).DimensionExhausted).to.eql({ "devices: no devices match request": 1 });
    expect(idsGiven(bench, "web").flat()).to.have.members(["t1", "t2", "a1"]);
    const [first] = bench.live("web");
    bench.tell(first, report(first.ID, "complete"));
    expect(failure(bench.deploy(job))).to.equal(undefined);
  });

  it("go to the choosiest request first", () => {
    const bench = machine();
    bench.deploy(asking("web", { Devices: [{ Name: "gpu" }, { Name: "nvidia/gpu/T4", Count: 2 }] }));
    expect(idsGiven(bench, "web")).to.eql([["a1", "t1", "t2"]]);
  });

  it("draw a job to the node whose devices it likes", () => {
    const bench = new Workbench(
      fleet(8, (i) => having({ Devices: [gpus(i === 5 ? "A100" : "T4", 1, "x")] })),
    );
    bench.deploy(
      asking("web", {
        Devices: [{ Name: "gpu", Affinities: [{ LTarget: "${device.model}", RTarget: "A100" }] }],
      }),
    );
    expect(nodesOf(bench, "web")).to.eql(["n5"]);
    expect(bench.live("web")[0].Score.Scores.devices).to.equal(1);
  });

  it("are checked by the applier", () => {
    const wanting = (id) => asking(id, { Devices: [{ Name: "nvidia/gpu/A100" }] });
    expect(clash(machine(), wanting("a"), wanting("b"))).to.include("devices");
  });
});

describe("a sticky disk", () => {
  const sticky = (V, CPU = 100) =>
    sampleJob("web", {
      job: { Type: "batch" },
      group: { Count: 3, EphemeralDisk: { Sticky: true } },
      task: { Env: { V }, Resources: { CPU } },
    });

  it("keeps each replacement on its predecessor's node, after an update and after a failure", () => {
    const bench = new Workbench(fleet(30));
    bench.deploy(sticky("1"));
    const homes = nodesOf(bench, "web");
    bench.deploy(
      asking(
        "ballast",
        { CPU: 3000 },
        {
          group: {
            Count: 1,
            Constraints: homes.map((RTarget) => ({ LTarget: "${node.unique.id}", Operand: "!=", RTarget })),
          },
        },
      ),
    );
    bench.deploy(sticky("2"));
    const [failed] = bench.live("web");
    bench.tell(failed, report(failed.ID, "failed"));
    bench.pass(seconds(5));
    bench.deploy(sticky("2"));
    expect(nodesOf(bench, "web")).to.eql(homes);
  });

  it("goes elsewhere if that node takes nothing", () => {
    const bench = new Workbench(fleet(30));
    bench.deploy(sticky("1"));
    const [NodeID] = nodesOf(bench, "web");
    bench.run("node.setEligibility", { NodeID, Eligibility: "ineligible" });
    bench.deploy(sticky("2"));
    expect(nodesOf(bench, "web")).to.have.length(3).and.not.include(NodeID);
  });
});

describe("a failure's metrics", () => {
  it("say how much of what ran out was wanted", () => {
    const made = new Workbench({ n: {} }).deploy(asking("web", { MemoryMB: 5000 }, { group: { Count: 3 } }));
    expect(failure(made).ResourcesExhausted).to.eql({ main: { CPU: 0, MemoryMB: 10_000 } });
  });
});

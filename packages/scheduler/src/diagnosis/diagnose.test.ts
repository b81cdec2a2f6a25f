import { atOnce } from "@drover/base";
import { currentJob } from "@drover/fsm";
import { accepted, isTerminal, jobKey, parseJob, refTo } from "@drover/model";
import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import * as fc from "fast-check";
import { schedule } from "../plans/schedule.js";
import { Rehearsal } from "../rehearsal/rehearsal.js";
import { asking, fleet, having } from "../testing/shapes.js";
import { Workbench } from "../testing/workbench.js";
import { diagnose, judgeNode } from "./diagnose.js";
import { findRemedy } from "./remedy.js";

const withMemory = (MemoryMB, more = {}) => ({ ...having({ Memory: { MemoryMB } }), ...more });
const inRack = (rack) => ({ LTarget: "${meta.rack}", RTarget: rack });

function why(bench, job, admit = (spec) => spec) {
  bench.deploy(job);
  const { tables, index, nodes, config, now } = bench;
  const ref = refTo(job);
  const brief = {
    ...ref,
    job: currentJob(tables, ref),
    evaluationIds: ["why"],
    tables,
    index,
    nodes,
    config,
    now,
  };
  const made = atOnce(schedule(brief));
  const diagnoses = atOnce(diagnose(brief, made));
  return {
    reports: diagnoses.map(({ report }) => report),
    causes: diagnoses.flatMap(({ report }) =>
      report.Causes.map(({ Nodes, Description }) => `${Nodes}: ${Description}`),
    ),
    remedy: atOnce(findRemedy(brief, diagnoses, admit)),
    on: (nodeId, group = "app") =>
      judgeNode(brief, made, group, nodes.site(nodeId)).Objections.map((one) => one.Description),
  };
}

describe("the diagnosis of a placement", () => {
  it("gives what is wanted, the most that is free, and the most that would fit", () => {
    const bench = new Workbench({ client1: withMemory(4096), client2: withMemory(2048) });
    const { causes, reports, remedy } = why(bench, asking("big", { MemoryMB: 6000 }));
    expect(causes).to.eql(["2: memory 6000 is wanted; the most free on any node is 4096, on client1"]);
    expect(reports[0].NearestMiss.NodeName).to.equal("client1");
    expect(remedy).to.eql({
      Changes: ['lower memory of task "main" from 6000 to 4096'],
      Patch: [{ op: "replace", path: "/TaskGroups/0/Tasks/0/Resources/MemoryMB", value: 4096 }],
    });
  });

  it("counts each node under the first thing that rules it out, and tells all of them for one node", () => {
    const bench = new Workbench({
      far: { Datacenter: "dc2" },
      closed: {},
      r1a: withMemory(512, { Meta: { rack: "r1" }, Drivers: {} }),
      r1b: { Meta: { rack: "r1" } },
      bare: {},
      small: withMemory(1000, { Meta: { rack: "r9" } }),
    });
    bench.run("node.setEligibility", { NodeID: "closed", Eligibility: "ineligible" });
    const job = { Datacenters: ["dc1"], Constraints: [inRack("r9")] };
    const { causes, on } = why(bench, asking("picky", { MemoryMB: 2000, CPU: 5000 }, { job }));
    expect(causes).to.eql([
      '1: datacenter "dc1" is wanted; far has "dc2"',
      "1: a ready, eligible node is wanted; closed has the status ineligible",
      '3: ${meta.rack} = r9 is wanted; 2 nodes have "r1", bare has no ${meta.rack}',
      "1: cpu 5000 is wanted; the most free on any of them is 4000, on small",
    ]);
    expect(on("r1a")).to.eql([
      '${meta.rack} = r9 is wanted; it has "r1"',
      'the driver "raw_exec" is wanted; it has no such driver',
      "cpu 5000 is wanted; it has 4000 free",
      "memory 2000 is wanted; it has 512 free",
    ]);
  });

  it("counts the room of what an update would replace as free", () => {
    const bench = new Workbench({ n0: withMemory(4096) });
    bench.deploy(asking("web", { MemoryMB: 3000 }));
    expect(why(bench, asking("web", { MemoryMB: 5000 })).causes).to.eql([
      "1: memory 5000 is wanted; the most free on any node is 4096, on n0",
    ]);
  });

  it("tells of a system job only the nodes that it is not on", () => {
    const bench = new Workbench({ roomy: withMemory(1500), tight: withMemory(500) });
    const { causes, remedy, on } = why(
      bench,
      asking("agent", { MemoryMB: 1000 }, { job: { Type: "system" } }),
    );
    expect(causes).to.eql(["1: memory 1000 is wanted; the most free on any of them is 500, on tight"]);
    expect([remedy.Changes, on("roomy")]).to.eql([['lower memory of task "main" from 1000 to 500'], []]);
  });

  it("names a static port, distinct_hosts and a missing volume", () => {
    const port = { Networks: [{ ReservedPorts: [{ Label: "http", Value: 80 }] }], Count: 2 };
    const apart = { Constraints: [{ Operand: "distinct_hosts" }], Count: 2 };
    const volume = {
      Volumes: {
        data: {
          Type: "csi",
          Source: "data",
          AccessMode: "single-node-writer",
          AttachmentMode: "file-system",
        },
      },
    };
    const told = [port, apart, volume].map((group) =>
      why(new Workbench(fleet(1)), sampleJob("web", { group })),
    );
    expect(told.map(({ causes, remedy }) => [...causes, remedy?.Changes[0]])).to.eql([
      [
        '1: port 80 ("http") is wanted; n0 has it taken or reserved',
        'make port "http" dynamic, in place of 80',
      ],
      ["1: distinct_hosts is wanted; n0 has 1 allocation of the job", "remove the constraint distinct_hosts"],
      ["1: missing CSI Volume data", undefined],
    ]);
  });
});

describe("the remedy", () => {
  it("is several changes if no one will do", () => {
    const bench = new Workbench({ n0: withMemory(1024) });
    const { remedy } = why(
      bench,
      asking("web", { MemoryMB: 2000 }, { job: { Constraints: [inRack("r9")] } }),
    );
    expect(remedy.Changes).to.eql([
      'lower memory of task "main" from 2000 to 1024',
      "remove the constraint ${meta.rack} = r9",
    ]);
  });

  it("is none that servers would undo or refuse", () => {
    const job = sampleJob("web", { job: { Constraints: [inRack("r9")] } });
    const implying = (spec) => ({ ...spec, Constraints: job.Constraints });
    expect(
      [implying, () => undefined].map((admit) => why(new Workbench(fleet(1)), job, admit).remedy),
    ).to.eql([undefined, undefined]);
  });

  const racks = fc.constantFrom("r1", "r2", "r3");
  const nodes = fc.array(
    fc.record({
      memory: fc.integer({ min: 256, max: 4096 }),
      rack: racks,
      Datacenter: fc.constantFrom("dc1", "dc1", "dc2"),
    }),
    { minLength: 1, maxLength: 5 },
  );
  const constraints = fc.subarray([
    inRack("r1"),
    { ...inRack("r2"), Operand: "!=" },
    { Operand: "distinct_hosts" },
    { LTarget: "${meta.rack}", Operand: "distinct_property" },
  ]);
  const resources = fc.record({
    CPU: fc.integer({ min: 20, max: 5000 }),
    MemoryMB: fc.integer({ min: 20, max: 5000 }),
  });
  const jobs = fc
    .record({
      Type: fc.constantFrom("service", "service", "batch", "system"),
      Count: fc.integer({ min: 1, max: 5 }),
      Constraints: constraints,
      ofTasks: fc.array(resources, { minLength: 1, maxLength: 2 }),
      hasPort: fc.boolean(),
      SizeMB: fc.constantFrom(300, 300, 60_000, 200_000),
      Canary: fc.constantFrom(0, 0, 1),
      Datacenters: fc.constantFrom(["*"], ["dc1"], ["dc9"]),
    })
    .map(({ Type, Count, Constraints, ofTasks, hasPort, SizeMB, Canary, Datacenters }) =>
      sampleJob("subject", {
        job: { Type, Datacenters },
        group: {
          Count: Type === "system" ? 1 : Count,
          Constraints,
          EphemeralDisk: { SizeMB },
          Networks: hasPort ? [{ ReservedPorts: [{ Label: "http", Value: 80 }] }] : [],
          ...(Type === "service" && { Update: { Canary } }),
          Tasks: ofTasks.map((Resources, i) => ({
            Name: `t${i}`,
            Driver: "raw_exec",
            Config: { command: "x" },
            Resources,
          })),
        },
      }),
    );

  /** As any library for JSON Patch would. */
  function applied(job, patch) {
    const copy = JSON.parse(JSON.stringify(job));
    for (const { op, path, value } of patch) {
      const steps = path.split("/").slice(1);
      const last = steps.pop();
      const parent = steps.reduce((one, step) => one[step], copy);
      if (op === "remove") parent.splice(Number(last), 1);
      else parent[last === "-" ? parent.length : last] = value;
    }
    return accepted("The job", parseJob(copy));
  }

  /** Submits it, and rolls it out to the end. */
  function placesAll(bench, job) {
    const rehearsal = new Rehearsal(atOnce(bench.sandbox()), bench.config);
    rehearsal.hearFrom([...bench.tables.allocations.scan()]);
    rehearsal.run("job.register", {
      Job: JSON.stringify(job),
      Submission: null,
      CheckIndex: null,
      EvalPriority: 0,
    });
    atOnce(rehearsal.settle());
    const { allocations, evaluations } = rehearsal.tables;
    const { Version } = currentJob(rehearsal.tables, refTo(job));
    const live = allocations.by("job", jobKey(refTo(job))).filter((one) => !isTerminal(one));
    const isBlocked = evaluations.count("openForJob", jobKey(refTo(job))) > 0;
    return (
      !isBlocked &&
      live.length >= job.TaskGroups[0].Count &&
      live.every(({ JobVersion }) => JobVersion === Version)
    );
  }

  it("places the whole job when it is applied, whatever the cluster and the job", function () {
    this.timeout(60_000);
    let remedies = 0;
    const property = fc.property(nodes, resources, jobs, (described, tenant, job) => {
      const bench = new Workbench(
        fleet(described.length, (i) => {
          const { memory, rack, Datacenter } = described[i];
          return withMemory(memory, { Meta: { rack }, Datacenter });
        }),
      );
      bench.deploy(asking("tenant", { CPU: tenant.CPU, MemoryMB: Math.ceil(tenant.MemoryMB / 2) + 10 }));
      const { reports, remedy, on } = why(bench, job);
      if (reports.length === 0) return;
      if (job.Type !== "system")
        for (const i of described.keys()) expect(on(`n${i}`), `n${i}`).not.to.eql([]);
      if (!remedy) return;
      remedies++;
      expect(placesAll(bench, applied(job, remedy.Patch)), remedy.Changes.join()).to.equal(true);
    });
    fc.assert(property, { numRuns: 300, seed: 1 });
    expect(remedies).to.be.above(200);
  });
});

import { expect } from "chai";
import { formatCoreRanges } from "../cluster/node.js";
import { sampleJob, writtenJob } from "../testing/index.js";
import { diffJobs } from "./job-diff.js";
import { parseJob } from "./job.js";

describe("a job's lifecycle, networks and volumes", () => {
  const network = (more) => ({ group: { Networks: [more] } });
  const volume = (more = {}, task = {}) => ({
    group: { Volumes: { data: { Type: "host", Source: "s", ...more } } },
    task,
  });
  const own = (more, group = {}) => ({ group, task: { Resources: { Networks: [more] } } });
  const http = (Value) => ({ ReservedPorts: [{ Label: "http", Value }] });

  for (const [parts, problem] of [
    [{ task: { Lifecycle: { Hook: "prestop" } } }, 'hook must be one of "prestart", "poststart", "poststop"'],
    [{ task: { Lifecycle: { Sidecar: true } } }, "hook is required"],
    [network({ Mode: "brigde" }), 'Did you mean "bridge"?'],
    [network({ Mode: "cni/" }), "mode must be"],
    [network({ Mode: "bridge", Hostname: "a b" }), "is not a valid hostname"],
    [network({ Mode: "bridge", CNI: { Args: { a: "b;c" } } }), 'cannot have ";"'],
    [network({ Mode: "bridge", CNI: { Args: { a: "b=c" } } }), 'or "=" in it'],
    [volume({ Source: "" }), 'group "app" > volume "data": source is required.'],
    [volume({ Sticky: true }), "sticky is not supported"],
    [volume({ AccessMode: "multi-node-multi-writer" }), "is not supported for a host volume"],
    [
      volume({}, { VolumeMounts: [{ Volume: "date", Destination: "/d" }] }),
      'no volume "date". Did you mean "data"?',
    ],
    [volume({}, { VolumeMounts: [{ Volume: "data" }] }), "destination is required"],
    [{ group: { Volumes: [{ Name: "data" }] } }, "volume must be an object"],
    [own({ Mode: "none" }), "Here only its ports have any effect"],
    [own(http(80), { Networks: [http(81)] }), 'Both the group and a task have a port named "http"'],
    [
      own(http(80), { Networks: [{ ReservedPorts: [{ Label: "web", Value: 80 }] }] }),
      "Static port 80 is asked for twice",
    ],
    [own(http(80), { Networks: [{ Mode: "bridge" }] }), "ports belong in the group's network block"],
  ] as const)
    it(`refuses with: ${problem}`, () => {
      const { problems } = parseJob(writtenJob("j", parts));
      expect(problems.map(({ description }) => description).join()).to.include(problem);
    });

  for (const [parts, warning] of [
    [network({ Hostname: "web" }), 'hostname has no effect in mode "host"'],
    [own({ Mode: "bridge", ...http(80) }), "Here only its ports have any effect"],
    [own({ DNS: { Servers: ["10.0.0.1"] } }), "only its ports"],
  ] as const)
    it(`takes what Nomad ignores, and warns: ${warning}`, () => {
      const { problems, warnings } = parseJob(writtenJob("j", parts));
      expect(problems).to.eql([]);
      expect(warnings.map(({ description }) => description).join()).to.include(warning);
    });

  it("takes a volume with no type", () => {
    expect(parseJob(writtenJob("j", volume({ Type: "" }))).problems).to.eql([]);
  });

  it("warns of a group with no main task", () => {
    const { problems, warnings } = parseJob(writtenJob("j", { task: { Lifecycle: { Hook: "prestart" } } }));
    expect([problems, warnings.map(({ message }) => message.slice(0, 17))]).to.eql([
      [],
      ["With no main task"],
    ]);
  });

  it("names a volume by its key, whatever that is", () => {
    const Volumes = JSON.parse('{"__proto__": {"Type": "host", "Source": "s", "Name": "other"}}');
    const { record } = parseJob(writtenJob("j", { group: { Volumes } }));
    expect(Object.entries(record.TaskGroups[0].Volumes).map(([key, { Name }]) => [key, Name])).to.eql([
      ["__proto__", "__proto__"],
    ]);
  });

  it("shows a changed volume in a plan", () => {
    const [group] = diffJobs(sampleJob("j", volume()), sampleJob("j", volume({ Source: "t" }))).TaskGroups;
    const [{ Name, Type, Fields }] = group.Objects;
    expect([Name, Type]).to.eql(["Volume", "Edited"]);
    expect(Fields.find((field) => field.Name === "Source")).to.include({ Old: "s", New: "t" });
  });
});

describe("a list of cores", () => {
  it("is written in ranges", () => {
    expect([[6, 0, 1, 2, 3], [4], [1, 2], []].map(formatCoreRanges)).to.eql(["0-3,6", "4", "1-2", ""]);
  });
});

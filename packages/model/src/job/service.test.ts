import { expect } from "chai";
import { accepted } from "../schema/index.js";
import { writtenJob } from "../testing/index.js";
import { diffJobs, replacesTasks } from "./job-diff.js";
import { parseJob } from "./job.js";

const Networks = [{ DynamicPorts: [{ Label: "http" }] }];
const parse = (ofGroup, ofTask = []) =>
  parseJob(writtenJob("shop", { group: { Networks, Services: ofGroup }, task: { Services: ofTask } }));
const jobWith = (ofGroup, ofTask = []) => accepted("The job", parse(ofGroup, ofTask));
const warningsOf = (...services) => parse(services).warnings.map(({ description }) => description);

const check = (parts = {}) => ({ Type: "tcp", Interval: "2s", Timeout: "1s", ...parts });
const consul = (parts = {}) => ({ Name: "web", PortLabel: "http", ...parts });
const native = (parts = {}) => consul({ Provider: "nomad", ...parts });
const checked = (parts, service = consul) => service({ Checks: [check(parts)] });
const script = { Type: "script", Command: "true" };

const refuses = (message, ...services) => expect(() => jobWith(services)).to.throw(message);
const refusesInTask = (message, ...services) => expect(() => jobWith([], services)).to.throw(message);

describe("a service block", () => {
  it("is named for its job, group and task, and expands those in a name that is given", () => {
    const names = [{}, { Name: "${BASE}-${NOMAD_DC}" }, { Name: "${TASK}-${TASKGROUP}-${JOB}" }];
    const [group] = jobWith(names, names).TaskGroups;
    expect(group.Services.map(({ Name }) => Name)).to.eql([
      "shop-app",
      "shop-app-group-${NOMAD_DC}",
      "group-app-shop",
    ]);
    expect(group.Tasks[0].Services.map(({ Name }) => Name)).to.eql([
      "shop-app-main",
      "shop-app-main-${NOMAD_DC}",
      "main-app-shop",
    ]);
  });

  it("has a name that is one label of a domain", () => {
    for (const Name of ["a_b", "a.b", "-a", "${NOMAD_DC}_x", "a".repeat(64)])
      refuses("must be no longer than 63 characters", consul({ Name }));
    jobWith([consul({ Name: "A".repeat(63) })]);
  });

  it("takes Nomad's defaults, and is the same once read back", () => {
    const job = jobWith(
      [],
      [{ PortLabel: "http", Weights: { Passing: 3, Warning: 0 }, Checks: [check({ Type: "TCP" })] }],
    );
    const [service] = job.TaskGroups[0].Tasks[0].Services;
    expect(service).to.deep.include({
      Provider: "consul",
      AddressMode: "auto",
      TaskName: "main",
      Cluster: "default",
      Weights: { Passing: 3, Warning: 1 },
    });
    expect(service.Checks[0]).to.include({
      Name: 'service: "shop-app-main" check',
      Type: "tcp",
      OnUpdate: "require_healthy",
      TaskName: "main",
      CheckRestart: null,
    });
    expect(parseJob(JSON.parse(JSON.stringify(job))).record).to.eql(job);
  });

  it("lends its check_restart and on_update to its checks", () => {
    const Checks = [
      check(),
      check({ CheckRestart: { Limit: 0, Grace: "4s", IgnoreWarnings: false } }),
      check({ CheckRestart: { Limit: 5, Grace: 0 }, OnUpdate: "require_healthy" }),
    ];
    const lent = { OnUpdate: "ignore_warnings", CheckRestart: { Limit: 3, IgnoreWarnings: true } };
    const [service] = jobWith([consul({ Checks, ...lent })]).TaskGroups[0].Services;
    expect(service.Checks.map(({ CheckRestart, OnUpdate }) => [CheckRestart, OnUpdate])).to.eql([
      [{ Limit: 3, Grace: 1e9, IgnoreWarnings: true }, "ignore_warnings"],
      [{ Limit: 3, Grace: 4e9, IgnoreWarnings: true }, "ignore_warnings"],
      [{ Limit: 5, Grace: 0, IgnoreWarnings: true }, "require_healthy"],
    ]);
  });

  it("shares one provider with the rest of its group", () => {
    expect(() => jobWith([native()], [consul()])).to.throw("Multiple service providers used");
    refuses("Services are not unique: [group->web:http]", native(), native());
    jobWith([native(), native({ PortLabel: "80" })], [native()]);
    refuses("is not supported by this version", native({ Cluster: "b" }));
  });

  it("has an address mode and a port that suit where it stands", () => {
    refuses('must be "auto" if address is set', native({ Address: "a", AddressMode: "host" }));
    refuses('cannot use address_mode="driver"', native({ AddressMode: "driver" }));
    refusesInTask('cannot use address_mode="alloc"', checked({ AddressMode: "alloc" }));
    refusesInTask(
      'port label "htp" referenced by service web does not exist. Did you',
      native({ PortLabel: "htp" }),
    );
    refusesInTask("cannot use a numeric port 80", native({ PortLabel: "80" }));
    const inContainer = (parts) => consul({ PortLabel: "80", AddressMode: "driver", Checks: [check(parts)] });
    refusesInTask("cannot use a numeric port 80", inContainer({}));
    jobWith([], [inContainer({ AddressMode: "driver" })]);
    expect(warningsOf(native({ PortLabel: "htp", Checks: [check()] }))).to.have.length(1);
    expect(warningsOf(native({ PortLabel: "${NOMAD_PORT_http}" }))).to.eql([]);
  });

  it("warns of what the native catalogue has no place for", () => {
    const extras = { Weights: {}, TaggedAddresses: { wan: "192.0.2.1" }, EnableTagOverride: true };
    const Checks = [check({ Notes: "n", InitialStatus: "passing" })];
    const named = warningsOf(native({ Checks, ...extras })).map(
      (text) => /(\w+) has no effect/.exec(text)[1],
    );
    expect(named).to.eql(["initial_status", "weights", "tagged_addresses", "enable_tag_override", "notes"]);
  });

  it("changes in place, and shows in a diff as edited", () => {
    const version = (Path, Accept) =>
      jobWith(
        [consul({ PortLabel: "80" }), checked({ Type: "http", Path, Header: { Accept } })],
        [consul({ Tags: [Path] })],
      );
    const [before, after] = [version("/a", "x"), version("/b", ["x", "y"])];
    expect(replacesTasks(before, after, "app")).to.equal(false);
    const [group] = diffJobs(before, after).TaskGroups;
    expect(group.Tasks[0].Annotations).to.eql(["forces in-place update"]);
    const outline = ({ Name, Type, Fields, Objects }) => [
      `${Type} ${Name}`,
      ...Fields.filter((field) => field.Type !== "None").map((field) => `${field.Name}=${field.New}`),
      ...Objects.flatMap(outline),
    ];
    expect(group.Objects.flatMap(outline)).to.eql([
      "Edited Service",
      "Edited Check",
      "Path=/b",
      "Edited Header",
      "Accept[1]=y",
    ]);
  });

  it("is not shown as edited because a namesake came or went before it", () => {
    const [one, two] = [jobWith([native()]), jobWith([native({ PortLabel: "80" }), native()])];
    const kinds = (before, after) => diffJobs(before, after).TaskGroups[0].Objects.map(({ Type }) => Type);
    expect([kinds(one, two), kinds(two, one)]).to.eql([["Added"], ["Deleted"]]);
  });
});

describe("a check block", () => {
  it("needs an interval and a timeout of a second, a port, and a path or a command", () => {
    refuses("interval cannot be lower than 1s", checked({ Interval: "999ms" }));
    refuses("timeout is required", checked({ Timeout: null }));
    refuses("type is required", checked({ Type: "" }));
    refuses("check requires a port", { Checks: [check()] });
    refuses("must have http path", checked({ Type: "http" }));
    refuses("must have relative http path", checked({ Type: "http", Path: "http://a/b" }));
    refuses("must be on one line", checked({ Type: "http", Path: "/", Header: { A: ["b\r\nC: d"] } }));
    refuses("not the name of a header", checked({ Type: "http", Path: "/", Header: { "A b": ["c"] } }));
    refusesInTask("must have a valid script path", checked({ Type: "script" }));
    refusesInTask("is duplicate", consul({ Checks: [check(), check()] }));
  });

  it("restarts for nothing that an update ignores", () => {
    const CheckRestart = { Limit: 1 };
    refuses("not compatible with check_restart", checked({ OnUpdate: "ignore", CheckRestart }));
    refuses("needs ignore_warnings = true", checked({ OnUpdate: "ignore_warnings", CheckRestart }));
  });

  it("of a native service can be a script or gRPC, but has none of Consul's settings", () => {
    jobWith([checked({ Type: "grpc" }, native)], [checked(script, native)]);
    for (const parts of [
      { Expose: true },
      { OnUpdate: "ignore_warnings" },
      { CheckRestart: { IgnoreWarnings: true } },
      { AddressMode: "driver" },
      { SuccessBeforePassing: 2 },
      { FailuresBeforeCritical: 2 },
    ])
      refusesInTask("for Consul service checks", checked(parts, native));
  });

  it("that is a script of the group names the task that it runs in", () => {
    refuses("Service [app]->web or Check c must specify task parameter", checked({ Name: "c", ...script }));
    refuses('refers to non-existent task "db"', checked({ TaskName: "db", ...script }));
    refuses('refers to non-existent task "db"', consul({ TaskName: "db", Checks: [check()] }));
    refuses("Only script and gRPC checks should have tasks", checked({ TaskName: "main" }));
    refusesInTask("may only specify task the service belongs to", checked({ TaskName: "db", ...script }));
    const [service] = jobWith([consul({ TaskName: "main", Checks: [check(script)] })]).TaskGroups[0].Services;
    expect(service.Checks[0].TaskName).to.equal("main");
  });
});

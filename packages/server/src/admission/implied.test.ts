import { hours } from "@drover/base";
import { accepted, parseJob, replacesTasks } from "@drover/model";
import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { vaultAdvice } from "../vault/implied.js";
import { withImplied } from "./implied.js";

const usual = (audience) => ({ Audience: [audience], TTL: hours(1), Env: false, File: false });
const admitted = (parts, options) => withImplied({ options }, sampleJob("web", parts));
const taskOf = (job) => job.TaskGroups[0].Tasks[0];
const identitiesOf = (job) => taskOf(job).Identities.map(({ Name }) => Name);

describe("a job that uses Vault", () => {
  const [withToken, withIdentity] = [{ token: "t" }, { token: "", identity: usual("vault.io") }];
  const both = { ...withIdentity, ...withToken };
  const using = (Vault, vault, job) => admitted({ job, task: { Vault } }, { vault });

  it("has its tasks log in, unless they name policies and the servers have a token", () => {
    const jobs = [
      using({}, both),
      using({ Policies: ["a"] }, both),
      using({ Policies: ["a"] }, withIdentity),
    ];
    expect(jobs.map(identitiesOf)).to.eql([["vault_default"], [], ["vault_default"]]);
    expect(jobs.map((job) => vaultAdvice(job).length)).to.eql([0, 0, 1]);
  });

  it("is refused if the servers have no way to give it a token", () => {
    expect(() => using({}, undefined)).to.throw('Vault "default" not enabled but used in the job');
    expect(() => using({}, withToken)).to.throw("no identity for Vault, and names no policies");
    expect(() => using({ Policies: ["a"] }, { token: "" })).to.throw("the servers have no Vault token");
  });

  it("needs a node with Vault, and has its namespace in each block that names none", () => {
    const job = using({}, both, { VaultNamespace: "team" });
    expect(job.TaskGroups[0].Constraints).to.eql([
      { LTarget: "${attr.vault.version}", RTarget: ">= 0.6.1", Operand: "semver" },
    ]);
    expect(taskOf(job).Vault.Namespace).to.equal("team");
    expect(replacesTasks(job, using({}, both, { VaultNamespace: "other" }), "app")).to.equal(true);
  });
});

describe("a job that uses Consul", () => {
  const options = {
    consulIdentities: { service: usual("consul.io"), task: usual("consul.io") },
    vault: { identity: usual("vault.io") },
  };
  const parts = {
    group: { Services: [{ Name: "front", PortLabel: "80" }] },
    task: {
      Vault: {},
      Services: [{ Name: "back", Identity: { Audience: ["own"] } }],
      Templates: [{ DestPath: "a", EmbeddedTmpl: "a" }],
    },
  };

  it("gives each service and each task with a template an identity, unless it has its own", () => {
    const job = admitted(parts, options);
    const services = [job.TaskGroups[0].Services[0], taskOf(job).Services[0]];
    expect(services.map(({ Identity }) => `${Identity.Name} ${Identity.Audience}`)).to.eql([
      "consul-service_front-80 consul.io",
      "consul-service_main-back- own",
    ]);
    expect(identitiesOf(job)).to.eql(["consul_default", "vault_default"]);
  });

  it("is the same when it is read back and submitted again", () => {
    const job = admitted(parts, options);
    expect(withImplied({ options }, accepted("The job", parseJob(JSON.parse(JSON.stringify(job)))))).to.eql(
      job,
    );
  });

  it("replaces its tasks when its namespace changes, whether in the group or the job", () => {
    const [ofJob, ofGroup] = [
      (ConsulNamespace) => ({ job: { ConsulNamespace } }),
      (Namespace) => ({ group: { Consul: { Namespace } } }),
    ];
    const replaces = (a, b) => replacesTasks(admitted(a, {}), admitted(b, {}), "app");
    expect([replaces(ofJob("a"), ofJob("b")), replaces(ofGroup("a"), ofGroup("b"))]).to.eql([true, true]);
    expect(replaces({ ...ofJob("a"), ...ofGroup("c") }, { ...ofJob("b"), ...ofGroup("c") })).to.equal(false);
  });
});

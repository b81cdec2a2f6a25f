import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { workloadsOf } from "../../support/workloads.js";
import { VaultServer } from "../vault/server.js";
import { addTokenRole, lookUp, prepareVault, tokenFrom } from "../vault/set-up.js";

const ALIASES = "role doesn't allow access to the following entity aliases:";

const jobFile = (id, settings) => `
  job "${id}" {
    vault {
      ${settings}
    }
    group "g" {
      count = 0
      task "t" {
        driver = "raw_exec"
        config { command = "true" }
      }
    }
  }`;

describe("servers that make tasks' Vault tokens", () => {
  const vault = new VaultServer();
  const [strict, aliased, mistaken] = [new Cluster(), new Cluster(), new Cluster()];

  async function refusal(settings, token, cluster = strict) {
    const input = jobFile("job", settings);
    const { code, stderr } = await cluster.server.drover(["job", "run", "-detach", "-"], {
      input,
      env: { VAULT_TOKEN: token },
    });
    return code === 0 ? "none" : stderr;
  }

  before(async () => {
    await vault.start();
    const token = await prepareVault(vault);
    await addTokenRole(vault, "cluster", { allowed_entity_aliases: ["web-*", "usual"] });
    await addTokenRole(vault, "people", { allowed_entity_aliases: ["web-front", "db"] });
    const config = (settings) => `vault {
      enabled          = true
      address          = "${vault.url}"
      token            = "${token}"
      create_from_role = "cluster"
      ${settings}
    }`;
    await Promise.all([
      strict.start({ clients: 0, config: config("allow_unauthenticated = false") }),
      aliased.start({ config: config('create_with_entity_alias = "usual"') }),
      mistaken.start({ clients: 0, config: config('create_with_entity_alias = "other"') }),
    ]);
  });
  after(async () => {
    await Promise.all([strict, aliased, mistaken].map((cluster) => cluster.stop())).finally(() =>
      vault.stop(),
    );
  });

  it("want a submitter's token that holds the policies or is root, and keep it nowhere", async () => {
    const both = 'policies = ["app", "db"]';
    const [partial, whole] = await Promise.all(
      [["app"], ["app", "db"]].map((policies) => tokenFrom(vault, { policies })),
    );
    expect(await refusal(both)).to.include("missing Vault token");
    expect(await refusal(both, "nonsense")).to.include("failed to lookup Vault token");
    expect(await refusal(both, partial)).to.include(
      "Vault token doesn't allow access to the following policies: db",
    );
    expect(await refusal(`${both}\nnamespace = "other"`, whole)).to.include(
      'doesn\'t belong to the namespace "other"',
    );
    for (const token of [vault.token, whole]) expect(await refusal(both, token)).to.equal("none");
    expect(JSON.stringify(await strict.get("/v1/job/job/versions")) + strict.server.output).not.to.include(
      whole,
    );
  });

  it("keep the job file's own token nowhere, even when another overrides it, and check a revert too", async () => {
    const own = await tokenFrom(vault, { policies: ["app"] });
    const input = `variable "t" {}\n${jobFile("filed", 'policies = ["app"]').replace("{", "{\nvault_token = var.t")}`;
    const args = ["job", "run", "-detach", `-var=t=${own}`, "-"];
    expect(await strict.server.drover(args, { input, env: { VAULT_TOKEN: vault.token } })).to.include({
      code: 0,
    });
    expect((await strict.get("/v1/job/filed/submission?version=0")).VariableFlags).to.eql({ t: "" });
    await strict.server.exits(0, "job stop -detach filed");
    for (const command of ["job start -detach filed", "job revert -detach filed 0"])
      expect((await strict.server.exits(1, command)).stderr).to.include("missing Vault token");
    await strict.server.exits(0, `job revert -detach -vault-token=${own} filed 0`);
  });

  it("want the submitter's role and their own to allow each entity alias", async () => {
    const as = (alias) => `policies = ["app"]\nentity_alias = "${alias}"`;
    const [roleless, person] = await Promise.all(
      [undefined, "people"].map((role) => tokenFrom(vault, { policies: ["app"] }, role)),
    );
    expect(await refusal(as("web-front"), roleless)).to.include(
      "the submitter's Vault token must have a role",
    );
    expect(await refusal(as("web-back"), person)).to.include(
      `the submitter's Vault token: ${ALIASES} web-back`,
    );
    expect(await refusal(as("db"), person)).to.include(`the servers' Vault token: ${ALIASES} db`);
    expect(await refusal(as("Web-Front"), person)).to.equal("none");
  });

  it("make a token for the task's entity alias, or else for their own", async () => {
    const { run, read } = workloadsOf(aliased);
    const aliasOf = async (id, EntityAlias) => {
      const allocation = await run(
        shellJob(id, IDLE, { task: { Vault: { Policies: ["app"], EntityAlias } } }),
      );
      const { entity_id, meta } = await lookUp(vault, read(allocation, "secrets/vault_token"));
      expect(meta).to.include({ AllocationID: allocation.ID, JobID: id, Task: "main" });
      return (await vault.get(`identity/entity/id/${entity_id}`)).data.aliases[0].name;
    };
    expect(await Promise.all([aliasOf("own", "web-back"), aliasOf("plain", "")])).to.eql([
      "web-back",
      "usual",
    ]);
  });

  it("take a default alias that their role does not allow for a mistake in their configuration", async () => {
    const words = "is not among the allowed_entity_aliases of the token role";
    await until("the complaint", () => mistaken.server.output.includes(words));
    expect(await refusal('policies = ["app"]', undefined, mistaken)).to.include(words);
  });

  it("refuse a task that has neither policies nor an identity", async () => {
    expect(await refusal('role = "app"')).to.include('Task "t" has a vault block but no identity for Vault');
  });
});

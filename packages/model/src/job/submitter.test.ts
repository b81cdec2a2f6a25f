import { expect } from "chai";
import { complete } from "../schema/index.js";
import { Submission } from "./job.js";
import { tokensIn, withoutTokens } from "./submitter.js";

describe("a submitter's tokens", () => {
  const none = tokensIn({});
  const scrub = (submission, tokens, job = {}) =>
    withoutTokens(complete(Submission, submission), tokens, JSON.stringify(job));

  it("are found under keys in any case", () => {
    expect(tokensIn({ consultoken: " c\n", VaultToken: "v" })).to.eql({ ConsulToken: "c", VaultToken: "v" });
  });

  it("leave the job's file, even one that a flag overrode", () => {
    const Source = 'job "a" {\n  consul_token = "old"\n  vault_token = "hvs.1"\n}';
    expect(scrub({ Source }, { ...none, ConsulToken: "new" }).Source).to.equal(
      'job "a" {\n  consul_token = ""\n  vault_token = ""\n}',
    );
    expect(scrub({ Source: '{"ConsulToken": "old"}' }, none).Source).to.equal('{"ConsulToken": ""}');
  });

  it("leave a heredoc", () => {
    const Source = "vault_token = <<-END\r\n  hvs.1\r\nEND\r\n";
    expect(scrub({ Source }, { ...none, VaultToken: "hvs.1" }).Source).to.equal(
      "vault_token = <<-END\r\n\r\nEND\r\n",
    );
  });

  it("leave its variables", () => {
    const given = { Variables: 'token = "secret"', VariableFlags: { token: "secret", size: "2" } };
    expect(scrub(given, { ...none, VaultToken: "secret" })).to.deep.include({
      Variables: 'token = ""',
      VariableFlags: { token: "", size: "2" },
    });
  });

  it("take nothing with them that the job itself says", () => {
    const Source = 'user = "root"\nenv { CONSUL_TOKEN = "mine" }';
    const job = { User: "root", Env: { CONSUL_TOKEN: "mine" } };
    expect(scrub({ Source }, { ...none, VaultToken: "root" }, job).Source).to.equal(Source);
  });
});

import { expect } from "chai";
import { concealed } from "./conceal.js";

describe("an event of a task", () => {
  const shown = (DisplayMessage, Env, variables) =>
    concealed({ DisplayMessage, Details: {} }, { Env }, variables).DisplayMessage;

  it("has the name of a secret in place of its value, in whatever case that comes back", () => {
    const variables = { "secret.s.host": "Inner.Example(1)" };
    expect(
      shown("no such host inner.example(1), or innerXexample1", { A: "${secret.s.host}" }, variables),
    ).to.equal("no such host ${secret.s.host}, or innerXexample1");
  });

  it("conceals a secret whose name has to be quoted", () => {
    expect(shown("bad hush", { A: '${env["a b"]}' }, { "a b": "hush" })).to.equal("bad ${a b}");
  });
});

import { DroverError, silentLogger } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { setUp, tearDown } from "./hooks.js";

describe("hooks", () => {
  const hooks = ["a", "broken", "c"].map((name) => {
    const act = async (calls) => {
      calls.push(name);
      if (name === "broken") throw new DroverError("invalid", "no");
    };
    return { name, setUp: act, tearDown: act };
  });

  it("set up in order, and name the first to fail", async () => {
    const calls = [];
    const error = await rejection(setUp(hooks, calls, new AbortController().signal));
    expect([calls, error.code, error.message]).to.eql([["a", "broken"], "invalid", "broken: no"]);
  });

  it("tear down in reverse, past a failure", async () => {
    const calls = [];
    await tearDown(hooks, calls, silentLogger);
    expect(calls).to.eql(["c", "broken", "a"]);
  });
});

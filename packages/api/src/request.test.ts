import { DroverError } from "@drover/base";
import { expect } from "chai";
import { isOperation, parseParams, parseRequest } from "./index.js";

function expectInvalid(parse, message) {
  expect(parse).to.throw(DroverError, message).with.property("code", "invalid");
}

describe("a request's parameters", () => {
  it("have defaults, also when sent empty, and unknown ones are ignored", () => {
    const defaults = { id: "web", index: 0, wait: 300e9, stale: false, namespace: "default", version: null };
    const empty = { index: "", wait: "", namespace: "", version: "", pretty: "1" };
    expect(parseParams("jobs.submission", { id: "web" })).to.eql(defaults);
    expect(parseParams("jobs.submission", { id: "web", ...empty })).to.eql(defaults);
  });

  it("are read as their types", () => {
    const sent = { id: "web", index: "42", wait: "1500ms", stale: "", namespace: "prod", version: "0" };
    expect(parseParams("jobs.submission", sent)).to.eql({
      ...sent,
      index: 42,
      wait: 1.5e9,
      stale: true,
      version: 0,
    });
  });

  it("take Go's spellings of true and false", () => {
    const read = (purge) => parseParams("jobs.stop", { id: "web", purge }).purge;
    expect(["", "1", "t", "True"].map(read)).to.eql([true, true, true, true]);
    expect(["0", "F", "false"].map(read)).to.eql([false, false, false]);
  });

  const mistakes = [
    ["jobs.list", { index: "-1" }, '"index" must be a whole number, 0 or more; got "-1".'],
    ["jobs.list", { per_page: "1.5" }, '"per_page" must be a whole number'],
    ["jobs.list", { wait: "5" }, '"wait" must be a duration such as "30s"; got "5".'],
    ["jobs.list", { wait: "-5s" }, '"wait" must be a duration'],
    ["jobs.list", { stale: "maybe" }, '"stale" must be true or false; got "maybe".'],
    ["keyring.rotate", { publish_time: "soon" }, '"publish_time" must be a whole number'],
    ["files.cat", { id: "a" }, '"path" must be given.'],
    [
      "files.logs",
      { id: "a", task: "t", type: "both" },
      '"type" must be one of "stdout", "stderr"; got "both".',
    ],
  ];
  for (const [name, sent, message] of mistakes)
    it(`are refused in ${JSON.stringify(sent)}`, () => expectInvalid(() => parseParams(name, sent), message));

  it("are quoted only in part if they are long", () => {
    expectInvalid(() => parseParams("jobs.list", { index: "x".repeat(5000) }), /got "x{100}"\.$/);
  });
});

describe("a request's body", () => {
  const parse = (body, name = "jobs.register") =>
    parseRequest({ name, params: {}, body: Buffer.from(body) }).body;

  it("gets its defaults, and keeps its job as it was written", () => {
    const job = '{"ID":"web","Meta":{"__proto__":"x"}}';
    const body = parse(`{"Job":${job},"EnforceIndex":true}`);
    expect(body).to.include({ EnforceIndex: true, JobModifyIndex: 0, EvalPriority: 0 });
    expect(JSON.stringify(body.Job)).to.equal(job);
  });

  it("may begin with a byte order mark", () => {
    expect(parse('\uFEFF{"Prefix":"w"}', "search.prefix")).to.include({ Prefix: "w", Context: "all" });
  });

  it("is ignored by an operation that takes none", () => {
    expect(parse("not JSON", "jobs.list")).to.equal(undefined);
  });

  const mistakes = {
    empty: ["", "needs a JSON body"],
    "cut short": ['{"Job":', "is not JSON"],
    "not UTF-8": [[0x22, 0xff, 0x22], "is not JSON"],
    "of the wrong type in a field": ['{"EnforceIndex":[]}', "EnforceIndex"],
    "out of range": ['{"EvalPriority":101}', "EvalPriority"],
    "with an unknown key": ['{"EnforceIdnex":true}', "EnforceIdnex"],
  };
  for (const [title, [body, message]] of Object.entries(mistakes))
    it(`is refused if ${title}`, () => expectInvalid(() => parse(body), message));

  it("is refused unless it is an object", () => {
    for (const body of ["null", "[]", "5", '"job"']) expectInvalid(() => parse(body), "The request");
  });
});

describe("an operation's name from a peer", () => {
  it("must be in the table, and of the right kind", () => {
    expect(isOperation("jobs.stop", "read", "write")).to.equal(true);
    for (const name of ["jobs.stop", "jobs.unknown", "constructor"])
      expect(isOperation(name, "read")).to.equal(false);
  });
});

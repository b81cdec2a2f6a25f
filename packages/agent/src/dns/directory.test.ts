import { DroverError, silentLogger } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { Directory } from "./directory.js";

const ONE = [{ Address: "10.0.0.1", Port: 80, Tags: [] }];
const never = () => new Promise(() => {});
const answering =
  (instances, KnownLeader = true) =>
  async () => ({ Json: JSON.stringify(instances), KnownLeader });
const failing = (code) => () => Promise.reject(new DroverError(code, "no"));

describe("the instances that DNS hands out", () => {
  let clock, servers, reads, warnings, directory;
  beforeEach(() => {
    [clock, servers, reads, warnings] = [new SimulatedClock(), answering(ONE), 0, []];
    const log = { ...silentLogger, warn: (_, message) => warnings.push(message) };
    const answer = () => (reads++, servers());
    directory = new Directory({ clock, log }, { answer }, "", new AbortController().signal);
  });

  /** What a query comes to, and how long that takes. */
  async function find(name = "web") {
    const sinceMs = clock.monotonicMs();
    const finding = directory
      .find("default", name)
      .catch(({ code }) => code)
      .then((found) => [found, clock.monotonicMs() - sinceMs]);
    await clock.advance(3000);
    return finding;
  }

  it("costs one read for a burst of queries", async () => {
    await Promise.all(Array.from({ length: 100 }, () => directory.find("default", "web")));
    await directory.find("default", "web");
    expect(reads).to.equal(1);
  });

  it("are the last known while no server answers, at once after the first query", async () => {
    await find();
    servers = never;
    expect([await find(), await find(), await find("other")]).to.eql([
      [ONE, 500],
      [ONE, 0],
      ["unavailable", 2000],
    ]);
  });

  it("are not lost to a server that has no leader and knows of none", async () => {
    await find();
    servers = answering([], false);
    expect((await find())[0]).to.eql(ONE);
  });

  it("do not come back in an outage once they have gone", async () => {
    await find();
    servers = answering([]);
    await find();
    servers = failing("unavailable");
    expect((await find())[0]).to.equal("unavailable");
  });

  it("are forgotten when the token may no longer see them, with one warning", async () => {
    await find();
    servers = failing("forbidden");
    expect((await find())[0]).to.equal("forbidden");
    servers = failing("unavailable");
    expect((await find())[0]).to.equal("unavailable");
    expect(warnings).to.eql(["cannot look up services; set a token in the dns block that may read jobs"]);
  });

  it("wait on at most 256 names", async () => {
    servers = never;
    await Promise.all(
      Array.from({ length: 300 }, (_, i) => directory.find("default", `n${i}`).catch(() => {})).concat(
        clock.advance(3000),
      ),
    );
    expect(reads).to.equal(256);
  });
});

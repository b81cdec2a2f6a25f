import { DroverError } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { requireFit, roll } from "./rollout.js";

const UNTOUCHED = Symbol();

describe("a rollout", () => {
  let clock, servers, steps, names, isAway;
  const status = () => ({ Servers: servers.map((server) => ({ ...server })) });
  const named = (name) => servers.find(({ Name }) => Name === name);

  /** `restart` does to the servers what the operator's command would. */
  function rollWith(restart) {
    const rollout = {
      clock,
      signal: new AbortController().signal,
      settleMs: 10_000,
      timeoutMs: 60_000,
      async status() {
        if (isAway) throw new DroverError("unavailable", "No agent answers.");
        return status();
      },
      async appoint({ Name }) {
        steps.push(`appoint ${Name}`);
        for (const server of servers) server.Leader = server.Name === Name;
      },
      async upgrade({ Name }) {
        steps.push(`${Name} at ${Math.floor(clock.monotonicMs() / 1000) - startSeconds}`);
        const server = named(Name);
        if (restart(server) !== UNTOUCHED) server.StableSince = "2026-01-01T00:01:00Z";
      },
      say() {},
    };
    const startSeconds = Math.floor(clock.monotonicMs() / 1000);
    return clock.run(roll(rollout, status(), names), 600_000);
  }

  beforeEach(() => {
    [clock, steps, isAway] = [new SimulatedClock(), [], false];
    const well = {
      Healthy: true,
      SerfStatus: "alive",
      Voter: true,
      SafeToStop: true,
      StableSince: "2026-01-01T00:00:00Z",
      Version: "1.0.0",
      LastIndex: 7,
      FeatureLevel: 1,
    };
    servers = ["a", "b", "c"].map((Name) => ({ Name, Leader: Name === "a", ...well }));
    names = new Set(["a", "b", "c"]);
  });

  it("takes followers first, waits out an agent that is away, and has the leader hand over", async () => {
    await rollWith(() => {
      isAway = true;
      clock.after(5100, () => (isAway = false));
    });
    expect(steps).to.eql(["b at 0", "c at 15", "appoint b", "a at 40"]);
  });

  const troubles = {
    "b is not healthy": (server) => (server.Healthy = false),
    "b has not caught up": (server) => (server.LastIndex = 6),
    "b does not vote again yet": (server) => (server.Voter = false),
    "b is no longer a member": (server) => servers.splice(servers.indexOf(server), 1),
    "b was not seen to restart": () => UNTOUCHED,
    "c is not healthy": () => (named("c").SerfStatus = "failed"),
  };
  for (const [trouble, cause] of Object.entries(troubles))
    it(`touches no other server once ${trouble}`, async () => {
      expect((await rejection(rollWith(cause))).message).to.include(trouble);
      expect([steps, [...names]]).to.eql([["b at 0"], ["a", "b", "c"]]);
    });

  it("does not take a server that keeps dying for one that has settled", async () => {
    const flap = (server) => {
      server.Healthy = !server.Healthy;
      clock.after(server.Healthy ? 8000 : 500, () => flap(server));
    };
    expect((await rejection(rollWith(flap))).message).to.include("b is not healthy");
    expect(steps).to.eql(["b at 0"]);
  });

  it("does not begin while a server is unwell, or where one cannot be spared", () => {
    named("b").SafeToStop = false;
    expect(() => requireFit(status(), servers)).to.throw("would not serve while b is stopped");
    named("c").Healthy = false;
    expect(() => requireFit(status(), [])).to.throw("c is not healthy");
  });
});

import { text } from "node:stream/consumers";
import { DroverError, seededRandom, silentLogger, sleep } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { endpoint, forwardOperation, PLAIN_ANSWER, sharedEndpoint, streamOperation } from "./index.js";
import { SimulatedNetwork } from "./testing/index.js";
import { expect } from "chai";
import { RemoteGateway } from "./remote-gateway.js";

const SERVERS = {
  well: async () => ({ ...PLAIN_ANSWER, Json: "42" }),
  adrift: async () => ({ ...PLAIN_ANSWER, Json: '""', KnownLeader: false }),
  frozen: () => new Promise(() => {}),
  leaderless: () => Promise.reject(new DroverError("unavailable", "No cluster leader.")),
};

/** Asks through a client that knows these servers, in this order. Nothing listens on any other name. */
async function asking(...names) {
  const world = { clock: new SimulatedClock(), random: seededRandom(1), log: silentLogger };
  const network = new SimulatedNetwork(world.clock, world.random);
  for (const [name, answer] of Object.entries(SERVERS))
    await network.host(name).listen(`${name}:4647`, [sharedEndpoint(world, forwardOperation, answer)]);
  const gateway = new RemoteGateway({ ...world, network: network.host("client") }, () =>
    names.map((name) => `${name}:4647`),
  );
  const ask = (name) =>
    world.clock.run(
      gateway.answer({ name, params: {}, body: new Uint8Array() }, new AbortController().signal),
    );
  return Object.assign(ask, { clock: world.clock });
}

describe("a client's way to the servers", () => {
  it("passes over one that is down, for a write too", async () => {
    const ask = await asking("down", "well");
    expect(await ask("jobs.register")).to.include({ Json: "42" });
  });

  it("asks another after a silence, but never sends a write twice", async () => {
    expect(await (await asking("frozen", "well"))("jobs.list")).to.include({ Json: "42" });
    expect(await rejection((await asking("frozen", "well"))("jobs.register"))).to.include({
      code: "outcome-unknown",
    });
  });

  it("never sends a restart twice, and leaves it in doubt if its server dies", async () => {
    const clock = new SimulatedClock();
    const network = new SimulatedNetwork(clock, seededRandom(1));
    const asked = [];
    for (const name of ["first", "second"]) {
      const die = endpoint(streamOperation, async (stream) => {
        for await (const _ of stream) {
          asked.push(name);
          network.crash(name);
        }
      });
      await network.host(name).listen(`${name}:4647`, [die]);
    }
    const servers = ["down:4647", "first:4647", "second:4647"];
    const gateway = new RemoteGateway({ clock, network: network.host("client") }, () => servers);
    const request = { name: "allocations.restart", params: { id: "a" }, body: new Uint8Array() } as const;
    const error = await rejection(clock.run(text(gateway.stream(request, new AbortController().signal))));
    expect([error.code, asked]).to.eql(["outcome-unknown", ["first"]]);
  });

  it("hangs up on a server that is no longer listed, once that has answered", async () => {
    const world = { clock: new SimulatedClock(), random: seededRandom(1), log: silentLogger };
    const network = new SimulatedNetwork(world.clock, world.random);
    const slow = (_, signal) => sleep(world.clock, 1000, signal()).then(SERVERS.well);
    await network.host("old").listen("old:4647", [sharedEndpoint(world, forwardOperation, slow)]);
    await network.host("new").listen("new:4647", [sharedEndpoint(world, forwardOperation, SERVERS.well)]);
    const connected = new Set();
    const own = network.host("client");
    const connect = (address) => {
      connected.add(address);
      return { ...own.connect(address), close: () => connected.delete(address) };
    };
    let listed = "old:4647";
    const gateway = new RemoteGateway({ ...world, network: { connect } }, () => [listed]);
    const write = () =>
      gateway.answer(
        { name: "jobs.register", params: {}, body: new Uint8Array() },
        new AbortController().signal,
      );

    const early = write();
    listed = "new:4647";
    await world.clock.run(write());
    expect(await world.clock.run(early)).to.include({ Json: "42" });
    await world.clock.run(write());
    expect([...connected]).to.eql(["new:4647"]);
  });

  it("turns from a server that answers without a leader to one that has a leader", async () => {
    const ask = await asking("adrift", "frozen", "down", "well");
    expect(await ask("jobs.list")).to.include({ KnownLeader: false });
    await ask.clock.advance(100);
    expect(await ask("jobs.list")).to.include({ Json: "42" });
    expect(ask.clock.monotonicMs()).to.be.below(1000);
  });

  it("stays with such a server while no other answers", async () => {
    const ask = await asking("adrift", "frozen");
    for (let i = 0; i < 3; i++) expect(await ask("jobs.list")).to.include({ KnownLeader: false });
    expect(ask.clock.monotonicMs()).to.be.below(1000);
  });

  it("leaves a server that has no leader", async () => {
    const ask = await asking("leaderless", "well");
    expect(await rejection(ask("jobs.list"))).to.include({ code: "unavailable" });
    expect(await ask("jobs.list")).to.include({ Json: "42" });
  });
});

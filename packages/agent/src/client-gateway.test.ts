import { DroverError, seededRandom, silentLogger } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { forwardOperation, PLAIN_ANSWER, sharedEndpoint } from "@drover/rpc";
import { SimulatedNetwork } from "@drover/rpc/testing";
import { expect } from "chai";
import { ClientGateway } from "./client-gateway.js";

const SERVERS = {
  well: async () => ({ ...PLAIN_ANSWER, Json: "answer" }),
  frozen: () => new Promise(() => {}),
  leaderless: () => Promise.reject(new DroverError("unavailable", "No cluster leader.")),
};

/** Asks through a client that knows these servers, in this order. Nothing listens on any other name. */
async function asking(...names) {
  const world = { clock: new SimulatedClock(), random: seededRandom(1), log: silentLogger };
  const network = new SimulatedNetwork(world.clock, world.random);
  for (const [name, answer] of Object.entries(SERVERS))
    await network.host(name).listen(`${name}:4647`, [sharedEndpoint(world, forwardOperation, answer)]);
  const gateway = new ClientGateway({ ...world, network: network.host("client") }, () =>
    names.map((name) => `${name}:4647`),
  );
  return (name) =>
    world.clock.run(
      gateway.answer({ name, params: {}, body: new Uint8Array() }, new AbortController().signal),
    );
}

describe("a client's way to the servers", () => {
  it("passes over one that is down, for a write too", async () => {
    const ask = await asking("down", "well");
    expect(await ask("jobs.register")).to.include({ Json: "answer" });
  });

  it("asks another after a silence, but never sends a write twice", async () => {
    expect(await (await asking("frozen", "well"))("jobs.list")).to.include({ Json: "answer" });
    expect(await rejection((await asking("frozen", "well"))("jobs.register"))).to.include({
      code: "outcome-unknown",
    });
  });

  it("leaves a server that has no leader", async () => {
    const ask = await asking("leaderless", "well");
    expect(await rejection(ask("jobs.list"))).to.include({ code: "unavailable" });
    expect(await ask("jobs.list")).to.include({ Json: "answer" });
  });
});

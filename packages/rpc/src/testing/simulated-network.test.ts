import { DroverError, seededRandom, untilAborted } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { call, ConnectionRefused, endpoint, method, unaryEndpoint, wire } from "../index.js";
import { SimulatedNetwork } from "./index.js";

const Echo = method("Test/Echo", "agents", wire.Failure, wire.Failure);
const forever = new AbortController().signal;

describe("the simulated network", () => {
  let clock, network, listener, heard, callerGone;

  const parrot = endpoint(Echo, async (stream, { signal }) => {
    callerGone = untilAborted(signal);
    for await (const { message } of stream) {
      heard.push(message);
      stream.send({ message });
    }
  });

  async function connectTo(served) {
    clock = new SimulatedClock();
    network = new SimulatedNetwork(clock, seededRandom(1));
    heard = [];
    listener = await network.host("server").listen("0.0.0.0:80", [served]);
    return network.host("client").connect("server:80");
  }

  async function converse(signal = forever) {
    const connection = await connectTo(parrot);
    const stream = connection.open(Echo, signal);
    const replies = stream[Symbol.asyncIterator]();
    stream.send({ message: "hello" });
    await clock.run(replies.next());
    return { connection, stream, replies };
  }

  it("keeps a stream in order and asks a fast sender to wait", async () => {
    const stream = (await connectTo(parrot)).open(Echo, forever);
    const sent = Array.from({ length: 50 }, (_, i) => String(i));
    expect(sent.map((message) => stream.send({ message }))).to.include.members([true, false]);
    await clock.run(stream.writable());
    expect(heard).to.eql(sent);
  });

  it("carries an error's code, text and hint", async () => {
    const failure = new DroverError("conflict", "No.", { hint: "Retry." });
    const connection = await connectTo(unaryEndpoint(Echo, () => Promise.reject(failure)));
    const error = await clock.run(rejection(call(connection, Echo, {}, forever)));
    expect(error).to.include({ code: "conflict", message: "No.", hint: "Retry." });
  });

  it("tells both ends when the caller aborts", async () => {
    const caller = new AbortController();
    const { replies } = await converse(caller.signal);
    caller.abort("enough");
    expect(await rejection(replies.next())).to.equal("enough");
    await clock.run(callerGone);
  });

  it("holds back one way only, until healed", async () => {
    const { stream, replies } = await converse();
    network.cut("server", "client");
    stream.send({ message: "again" });
    let reply;
    void replies.next().then(({ value }) => (reply = value.message));
    await clock.advance(5000);
    expect([heard, reply]).to.eql([["hello", "again"], undefined]);
    network.heal();
    await clock.advance(5);
    expect(reply).to.equal("again");
  });

  it("breaks a stream that stays cut", async () => {
    const { stream, replies } = await converse();
    network.partition(["client"], ["server"]);
    stream.send({});
    expect(await clock.run(rejection(replies.next()))).to.include({ code: "unavailable" });
    await clock.run(callerGone);
  });

  for (const [ending, end] of Object.entries({
    crashes: () => network.crash("server"),
    "closes its listener": () => listener.close(),
  })) {
    it(`breaks streams, refuses new ones and frees the port when a server ${ending}`, async () => {
      const { connection, replies } = await converse();
      end();
      expect(await clock.run(rejection(replies.next()))).to.include({ code: "unavailable" });
      const ask = () => clock.run(call(connection, Echo, { message: "back" }, forever));
      expect(await rejection(ask())).to.be.instanceOf(ConnectionRefused);
      await network.host("server").listen("server:80", [parrot]);
      expect((await ask()).message).to.equal("back");
    });
  }

  it("tells a server that its caller crashed, and the caller nothing", async () => {
    const { replies } = await converse();
    network.crash("client");
    await clock.run(callerGone);
    expect((await rejection(clock.run(replies.next()))).message).to.match(/^Still waiting/);
  });

  it("names a port that is taken", async () => {
    await connectTo(parrot);
    const error = await rejection(network.host("server").listen("server:80", []));
    expect(error.message).to.equal("Cannot listen on server:80: the address is already in use.");
  });
});

import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { parseAddress, silentLogger, systemRandom } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { call, endpoint, grpcNetwork, method, sealedNetwork, TurnedAway, wire } from "../index.js";

const methods = {
  agents: method("Test/Any", "agents", wire.Failure, wire.Failure),
  servers: method("Test/Servers", "servers", wire.Failure, wire.Failure),
};

describe("gRPC's limits", () => {
  let network, listener, running;
  const holding = (secret) => sealedNetwork(network, systemRandom, { secret });

  async function listen(limits, secret) {
    running = new AbortController();
    network = await grpcNetwork(silentLogger, { limits: { perClient: 0, handshakeMs: 0, ...limits } });
    const greet = async (stream) => {
      stream.send({ message: "hello" });
      for await (const _ of stream) return;
    };
    listener = await holding(secret).listen(
      "127.0.0.1:0",
      Object.values(methods).map((one) => endpoint(one, greet)),
    );
  }
  afterEach(() => {
    running.abort();
    listener.close();
  });

  function dial(secret) {
    const connection = holding(secret).connect(listener.address);
    running.signal.addEventListener("abort", () => connection.close());
    return connection;
  }
  const ask = (connection, callers = "agents") => call(connection, methods[callers], {}, running.signal);

  it("turn away a connection too many, and count none of a server's", async () => {
    await listen({ perClient: 2 });
    for (const callers of ["servers", "servers", "servers", "agents", "agents"]) await ask(dial(), callers);
    const error = await rejection(ask(dial()));
    expect(error).to.be.instanceOf(TurnedAway);
    expect(error.message).to.include(
      "127.0.0.1 has too many connections open: rpc_max_conns_per_client is 2.",
    );
  });

  it("let a server in from an address that its clients have filled", async () => {
    for (const secret of [undefined, Buffer.alloc(32, 1)]) {
      await listen({ perClient: 1 }, secret);
      await ask(dial());
      const server = dial(secret);
      for (const callers of ["servers", "agents"])
        expect((await ask(server, callers)).message).to.equal("hello");
      expect(await rejection(ask(dial()))).to.be.instanceOf(TurnedAway);
      running.abort();
      listener.close();
    }
  });

  it("go on counting one that calls as a server without the encrypt key", async () => {
    await listen({ perClient: 2 }, Buffer.alloc(32, 1));
    for (const secret of [undefined, Buffer.alloc(32, 2)])
      expect((await rejection(ask(dial(secret), "servers"))).code).to.equal("forbidden");
    expect(await rejection(ask(dial()))).to.be.instanceOf(TurnedAway);
  });

  it("close a connection that says nothing", async () => {
    await listen({ handshakeMs: 10 });
    expect(await text(connect(parseAddress(listener.address, 0)))).to.equal("");
  });

  it("turn away a stream too many, until one ends", async () => {
    await listen({ streams: 3 });
    const connection = dial();
    const streams = [0, 1, 2].map(() => connection.open(methods.agents, running.signal));
    const readers = streams.map((stream) => stream[Symbol.asyncIterator]());
    await Promise.all(readers.map((reader) => reader.next()));
    expect((await rejection(ask(connection))).message).to.include(
      "One connection can carry at most 3 streams.",
    );
    streams[0].send({});
    await readers[0].next();
    expect((await ask(connection)).message).to.equal("hello");
  });
});

import { DroverError, silentLogger, untilAborted } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { call, ConnectionRefused, endpoint, grpcNetwork, method, unaryEndpoint, wire } from "./index.js";

const Echo = method("Test/Echo", "agents", wire.Failure, wire.Failure);
const forever = new AbortController().signal;

async function collect(stream) {
  const seen = [];
  for await (const { message } of stream) seen.push(message);
  return seen;
}

describe("gRPC", () => {
  let network, listener, connection;

  async function serve(served) {
    network = await grpcNetwork(silentLogger);
    listener = await network.listen("127.0.0.1:0", [served]);
    connection = network.connect(listener.address);
  }

  afterEach(() => {
    connection.close();
    listener.close();
  });

  it("answers a unary call", async () => {
    await serve(unaryEndpoint(Echo, ({ message }) => ({ message: message.toUpperCase() })));
    expect((await call(connection, Echo, { message: "hi" }, forever)).message).to.equal("HI");
  });

  it("delivers a stream in order, past its buffers, and ends when the handler does", async () => {
    const sent = Array.from({ length: 500 }, (_, i) => String(i).padEnd(20_000));
    await serve(
      endpoint(Echo, async (stream) => {
        for (const message of sent) if (!stream.send({ message })) await stream.writable();
      }),
    );
    expect(await collect(connection.open(Echo, forever))).to.eql(sent);
  });

  it("carries an error's code, text and hint", async () => {
    await serve(
      unaryEndpoint(Echo, () => Promise.reject(new DroverError("conflict", "Größe ✓", { hint: "Retry." }))),
    );
    const error = await rejection(call(connection, Echo, {}, forever));
    expect(error).to.include({ code: "conflict", message: "Größe ✓", hint: "Retry." });
  });

  it("tells both ends when the caller aborts", async () => {
    let handlerEnded;
    await serve(
      endpoint(Echo, (stream, { signal }) => {
        stream.send({});
        return (handlerEnded = untilAborted(signal));
      }),
    );
    const caller = new AbortController();
    const messages = connection.open(Echo, caller.signal)[Symbol.asyncIterator]();
    await messages.next();
    caller.abort("enough");
    expect(await rejection(messages.next())).to.equal("enough");
    await handlerEnded;
  });

  it("reports a closed listener as unavailable, then as refused", async () => {
    await serve(
      endpoint(Echo, async (stream) => {
        stream.send({});
        await collect(stream);
      }),
    );
    const messages = connection.open(Echo, forever)[Symbol.asyncIterator]();
    await messages.next();
    listener.close();
    expect(await rejection(messages.next())).to.include({ code: "unavailable" });
    connection.close();
    connection = network.connect(listener.address);
    expect(await rejection(call(connection, Echo, {}, forever))).to.be.instanceOf(ConnectionRefused);
  });

  it("names a port that is taken", async () => {
    await serve(unaryEndpoint(Echo, () => ({})));
    const error = await rejection(network.listen(listener.address, []));
    expect(error.message).to.equal(`Cannot listen on ${listener.address}: the address is already in use.`);
  });
});

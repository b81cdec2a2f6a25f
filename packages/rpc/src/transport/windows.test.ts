import { once } from "node:events";
import { connect } from "node:http2";
import { promisify } from "node:util";
import { silentLogger } from "@drover/base";
import { expect } from "chai";
import { grpcNetwork } from "../grpc.js";

describe("a gRPC port", () => {
  it("lets a peer send megabytes before it must hear back", async () => {
    const listener = await (await grpcNetwork(silentLogger)).listen("127.0.0.1:0", []);
    const session = connect(`http://${listener.address}`);
    try {
      const [{ initialWindowSize }] = await once(session, "remoteSettings");
      await promisify(session.ping.bind(session))();
      expect([initialWindowSize, session.state.remoteWindowSize]).to.eql([1 << 20, 4 << 20]);
    } finally {
      session.destroy();
      listener.close();
    }
  });
});

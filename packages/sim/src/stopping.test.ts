import { RemoteGateway } from "@drover/rpc/gateway";
import { expect } from "chai";
import { story } from "./story.js";

describe("a server that is stopped in good order", () => {
  for (const seed of [1, 2, 3, 4])
    it(
      `fails none of the writes that a client passes through it, and makes none twice (seed ${seed})`,
      story({ seed, clients: 0 }, async (cluster) => {
        const { clock, network, servers } = cluster;
        const addresses = servers.map(({ name }) => `${name}:4647`);
        const gateway = new RemoteGateway({ clock, network: network.host("door") }, () => addresses);
        const done = new AbortController();
        const write = async (writer) => {
          const statuses = [];
          for (let i = 0; !done.signal.aborted; i++) {
            const params = { path: `w${writer}/${i}`, cas: "0" };
            const request = { name: "variables.put", params, body: Buffer.from('{"Items": {"a": "b"}}') };
            statuses.push(await gateway.answer(request, cluster.signal).then(({ Status }) => Status, String));
          }
          return statuses;
        };
        const writing = Promise.all([0, 1].map(write));
        for (const server of servers) {
          await cluster.advance("100ms");
          server.stop();
          await cluster.until("it to stop", () => !server.isUp);
          server.start();
          await cluster.until("it to be back", () => server.isUp && server.raft.status.leader !== undefined);
        }
        done.abort();
        expect(new Set((await clock.run(writing)).flat())).to.eql(new Set([200]));
      }),
    );
});

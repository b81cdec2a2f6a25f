// What no healthy agent does, played by a scripted HTTP server. e2e/sdk.test.js covers the rest.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import * as sdk from "./index.js";

const hangUp = (response) => response.destroy();
const says =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const at = (index) => says(200, JSON.stringify({ index }), { "X-Nomad-Index": index });

describe("the SDK", () => {
  let server, requests, address;
  afterEach(() => server?.close().closeAllConnections());

  async function answering(script, options = {}) {
    requests = [];
    server = createServer((request, response) => script[requests.push(request) - 1](response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    address = `http://127.0.0.1:${server.address().port}`;
    return sdk.connect({ ...options, address: address + (options.path ?? "") });
  }

  it("exports only what it has promised", () => {
    expect(Object.keys(sdk)).to.have.members([
      "connect",
      "defineJob",
      "startDevCluster",
      "DroverError",
      "ResponseError",
    ]);
  });

  it("sends its settings, under a proxy's path, and lets a call name another namespace", async () => {
    const drover = await answering([at(1), at(1)], {
      path: "/proxy/",
      namespace: "a",
      region: "r",
      token: "t",
    });
    await drover.jobs.read({ id: "x/y z" });
    await drover.jobs.list({ namespace: "b", prefix: undefined });
    expect(requests.map(({ url }) => url)).to.eql([
      "/proxy/v1/job/x%2Fy%20z?namespace=a&region=r",
      "/proxy/v1/jobs?namespace=b&region=r",
    ]);
    expect(requests[0].headers["x-nomad-token"]).to.equal("t");
  });

  it("refuses a misspelt or missing parameter without sending anything", async () => {
    const drover = await answering([]);
    expect((await rejection(drover.jobs.stop({ id: "x", prge: true }))).message).to.equal(
      'jobs.stop has no parameter "prge".',
    );
    expect((await rejection(drover.jobs.read({}))).code).to.equal("invalid");
    expect(requests).to.eql([]);
  });

  it("says plainly that nothing listens, even of a write", async () => {
    const drover = await answering([]);
    await once(server.close(), "close");
    expect(await rejection(drover.jobs.stop({ id: "x" }))).to.include({
      code: "unavailable",
      message: `Cannot reach an agent at ${address}: connection refused.`,
    });
  });

  it("goes by the status when something else answers", async () => {
    const drover = await answering([says(403, "denied\n"), says(502, "<html>"), says(200, "<html>")]);
    expect(await rejection(drover.jobs.list())).to.include({
      status: 403,
      code: "forbidden",
      message: `${address} answered with status 403: denied`,
    });
    expect(await rejection(drover.jobs.list())).to.include({
      status: 502,
      code: "internal",
      message: `${address} answered with status 502.`,
    });
    expect((await rejection(drover.jobs.list())).message).to.include("is not JSON");
  });

  it("sends a read again when a kept connection closes, and never a write", async () => {
    const drover = await answering([at(1), hangUp, at(2), hangUp]);
    await drover.jobs.list();
    expect(await drover.jobs.list()).to.eql({ index: 2 });
    expect((await rejection(drover.jobs.stop({ id: "x" }))).code).to.equal("outcome-unknown");
    expect(requests).to.have.length(4);
  });

  it("fails a stream that is cut short", async () => {
    const drover = await answering([(response) => response.write("part", () => response.destroy())]);
    expect((await rejection(buffer(drover.files.cat({ id: "x", path: "y" })))).code).to.equal("unavailable");
  });

  it("gives an unhealthy agent's report as an answer", async () => {
    const drover = await answering([
      says(500, '{"server":{"ok":false}}', { "Content-Type": "application/json" }),
    ]);
    expect(await drover.agent.health()).to.eql({ server: { ok: false } });
  });

  it("watches through timeouts, outages and an index that goes back, until a real error", async () => {
    const noLeader = says(503, "No leader", { "X-Drover-Error": "unavailable" });
    const gone = says(404, "Gone", { "X-Drover-Error": "not-found" });
    const drover = await answering([at(5), at(5), noLeader, at(7), at(2), gone]);
    const seen = [];
    const watch = async () => {
      for await (const { index } of drover.jobs.read.watch({ id: "x" })) seen.push(index);
    };
    expect(await rejection(watch())).to.include({ code: "not-found", message: "Gone" });
    expect(seen).to.eql([5, 7, 2]);
    expect(requests.map(({ url }) => /index=(\d+)/.exec(url)?.[1])).to.eql([
      undefined,
      "5",
      "5",
      undefined,
      "7",
      "2",
    ]);
  });

  it("rejects with the signal's reason", async () => {
    const controller = new AbortController();
    const drover = await answering([() => controller.abort(new Error("enough"))]);
    expect(await rejection(drover.jobs.list({}, controller))).to.equal(controller.signal.reason);
  });
});

// Daemons that cannot be had for real here: none, a hung one, and other versions. The system tests use a real one.
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { silentLogger, systemClock, systemRandom } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { accepted, parseDockerSettings } from "@drover/model";
import { expect } from "chai";
import { dockerDriver } from "./docker.js";
import { endpointOf } from "./engine/endpoint.js";
import { usageIn } from "./usage.js";

const settingsOf = (written) => accepted("The plugin", parseDockerSettings(written));

describe("the docker driver", () => {
  let root, server;
  beforeEach(() => (root = mkdtempSync(join(tmpdir(), "drover-docker-"))));
  afterEach(() => {
    server?.close().closeAllConnections();
    server = undefined;
    rmSync(root, { recursive: true });
  });

  const driver = (clock = systemClock) =>
    dockerDriver(
      { clock, random: systemRandom, log: silentLogger },
      settingsOf({ endpoint: `unix://${root}/sock` }),
      join(root, "state"),
    );
  const listen = (answer) => once((server = createServer(answer).listen(join(root, "sock"))), "listening");

  /** Gives the paths that it is asked for. */
  async function daemonOf(version: () => string) {
    const paths: string[] = [];
    await listen(({ url }, answer) => {
      paths.push(url.replace("?", ""));
      answer
        .setHeader("Api-Version", version())
        .end(JSON.stringify({ OSType: "linux", ServerVersion: "29.0.0" }));
    });
    return paths;
  }

  it("is undetected where there is no daemon, says why, and cannot tell what became of a run", async () => {
    expect(await driver().fingerprint()).to.eql({
      health: "undetected",
      description: `Docker is not running: there is no ${root}/sock.`,
      attributes: {},
    });
    const recovery = driver().recover({ runId: "r", handle: undefined }, new AbortController().signal);
    expect(await rejection(recovery)).to.include({ code: "unavailable" });
    expect(existsSync(join(root, "state"))).to.equal(false);
  });

  it("does not wait long for a daemon that hangs", async () => {
    await listen(() => {});
    const hasty = { ...systemClock, after: (ms, callback) => systemClock.after(ms / 100, callback) };
    const { health, description } = await driver(hasty).fingerprint();
    expect(health).to.equal("undetected");
    expect(description).to.include("nothing came for 2 s");
  });

  it("speaks the newest version that both sides know, also after the daemon is replaced", async () => {
    let version = "1.41";
    const paths = await daemonOf(() => version);
    const docker = driver();
    expect(await docker.fingerprint()).to.include({ health: "healthy" });
    version = "1.52";
    await docker.fingerprint();
    expect(paths.filter((path) => path.endsWith("/info"))).to.eql(["/v1.41/info", "/v1.47/info"]);
    version = "1.40";
    expect(await docker.fingerprint()).to.include({
      health: "unhealthy",
      description: "Docker's API version is 1.40; drover needs 1.41 or later.",
    });
  });

  it("names the bridge's IPv4 address, also where it has IPv6", async () => {
    const Config = [{ Subnet: "fd00::/64", Gateway: "fd00::1" }, { Subnet: "172.18.0.0/16" }];
    const body = JSON.stringify({ OSType: "linux", IPAM: { Config } });
    await listen((_, answer) => answer.setHeader("Api-Version", "1.52").end(body));
    expect((await driver().fingerprint()).attributes).to.include({ "driver.docker.bridge_ip": "172.18.0.1" });
  });

  it("finds the daemon by endpoint, or else as Docker's own client does", () => {
    const env = { DOCKER_HOST: "tcp://dock", DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: "/certs" };
    expect(endpointOf(settingsOf({}), {})).to.include({ socketPath: "/var/run/docker.sock" });
    expect(endpointOf(settingsOf({}), env)).to.deep.include({
      address: { host: "dock", port: 2376 },
      tls: { cert: "/certs/cert.pem", key: "/certs/key.pem", ca: "/certs/ca.pem" },
    });
    expect(endpointOf(settingsOf({ endpoint: "tcp://[::1]" }), env)).to.deep.include({
      address: { host: "::1", port: 2375 },
      tls: undefined,
    });
    expect(() => endpointOf(settingsOf({}), { DOCKER_HOST: "ssh://me@dock" })).to.throw(
      "DOCKER_HOST must be",
    );
  });

  it("reads usage by the names of cgroups v2 too", () => {
    const cpu_stats = {
      cpu_usage: { usage_in_usermode: 3e6, usage_in_kernelmode: 1e6 },
      throttling_data: { throttled_periods: 2, throttled_time: 5e6 },
    };
    expect(usageIn({ memory_stats: { usage: 30, stats: { anon: 10, file: 20 } }, cpu_stats })).to.include({
      rssBytes: 10,
      cacheBytes: 20,
      totalBytes: 30,
      userMs: 3,
      throttledMs: 5,
    });
    expect(usageIn({ memory_stats: {}, cpu_stats })).to.equal(undefined);
  });
});

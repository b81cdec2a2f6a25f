// The docker driver by itself, with a real daemon and registry, and no agent.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { silentLogger, systemClock, systemRandom } from "@drover/base";
import { accepted, parseDockerSettings } from "@drover/model";
import { dockerDriver } from "../../../../packages/client/lib/drivers/docker/docker.js";
import { logIndexes } from "../../../../packages/client/lib/files/layout.js";
import { localDisk } from "../../../../packages/client/lib/files/local-disk.js";
import { runSpecIn } from "../../../../packages/client/lib/testing/process-runs.js";
import { Registry } from "./docker-registry.js";
import { Docker } from "./docker.js";

export class Bench {
  docker = new Docker();
  registry = new Registry();
  root = mkdtempSync(join(tmpdir(), "drover-bench-"));
  /** The name of an image that the daemon has. */
  image;
  #test = new AbortController();

  async start(daemonSettings) {
    await Promise.all([this.docker.start(daemonSettings), this.registry.start()]);
    this.image = await this.registry.publish("busybox:1");
    await this.docker.cli("pull", this.image);
  }

  /** Aborts when the test ends. */
  get signal() {
    return this.#test.signal;
  }

  endTest() {
    this.#test.abort();
    this.#test = new AbortController();
  }

  async stop() {
    await Promise.all([this.docker.stop(), this.registry.stop()]);
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Those with the same `state` are one agent's, before and after it restarts. */
  driver(written = {}, { state = "state", clock = systemClock } = {}) {
    const settings = parseDockerSettings({ endpoint: this.docker.endpoint, ...written });
    const world = { clock, random: systemRandom, log: silentLogger };
    return dockerDriver(world, accepted("The plugin", settings), join(this.root, state));
  }

  /** A run of a shell script, in an allocation of its own unless one is named. What it is told goes into `told`. */
  async spec(
    script,
    config = {},
    { resources, network, allocationId = randomUUID(), taskName = "main", ...more } = {},
  ) {
    const folder = localDisk(systemClock, join(this.root, "alloc")).folderOf(allocationId);
    await folder.create();
    await folder.createTask(taskName);
    const told = [];
    const usual = runSpecIn(folder, { runId: randomUUID(), allocationId, taskName, hostEnv: {} });
    return {
      ...usual,
      config: { image: this.image, command: "sh", args: ["-c", script], network_mode: "none", ...config },
      resources: { ...usual.resources, ...resources },
      network: { ...usual.network, ...network },
      told,
      tell: (message) => told.push(message),
      ...more,
    };
  }

  /** Runs it to its end, and clears it away. */
  async complete(spec, driver = this.driver()) {
    const run = await driver.start(spec, this.signal);
    const exit = await run.wait(this.signal);
    await run.destroy();
    return { ...exit, stdout: outputOf(spec), stderr: outputOf(spec, "stderr") };
  }

  /** Gives an endpoint that leads to the daemon. Each request's first line goes to `onRequest`, with its connection. */
  async tap(onRequest) {
    const path = join(this.root, `${randomUUID().slice(0, 8)}.sock`);
    const server = createServer((near) => {
      const far = connect(this.docker.endpoint.replace("unix://", ""));
      near.once("data", (chunk) => onRequest(chunk.toString().split("\r\n")[0], { near, far }));
      near
        .on("error", () => far.destroy())
        .pipe(far)
        .on("error", () => near.destroy())
        .pipe(near);
    });
    await once(server.listen({ path, signal: this.signal }), "listening");
    return `unix://${path}`;
  }

  /** Has the driver keep house until the test ends. */
  async tend(driver, isKnown = () => true) {
    await driver.fingerprint();
    void driver.tend(isKnown, this.signal);
  }
}

export function outputOf({ paths, taskName }, stream = "stdout") {
  return logIndexes(readdirSync(paths.logs), taskName, stream)
    .map((index) => readFileSync(join(paths.logs, `${taskName}.${stream}.${index}`), "utf8"))
    .join("");
}

export const nameOf = ({ taskName, allocationId }) => `${taskName}-${allocationId}`;

// What a cluster is kept busy with while it is upgraded, and what must be true of that afterwards.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { Counters } from "../counters.js";

const COUNT = 4;

export class Load {
  /** The agent that takes the writers' requests. One that is about to be restarted must not be. */
  door;
  counters = new Counters(4, () => this.door);
  #fleet;
  #remote;
  #ended = new AbortController();
  #writing;
  #steady;

  constructor(fleet, remote) {
    this.#fleet = fleet;
    this.#remote = remote;
    [this.door] = fleet.clients;
  }

  /** Each of its tasks notes every start. */
  #job(id, version, more) {
    const script = `echo $NOMAD_ALLOC_ID >>${join(this.#fleet.root, "starts")}; exec sleep 3600`;
    return shellJob(id, script, { count: COUNT, task: { Env: { VERSION: version } }, ...more });
  }

  /** The deployment waits for its promotion, and so is in flight for as long as the upgrade takes. */
  async start() {
    const fleet = this.#fleet;
    const group = { Update: { Canary: 1, MaxParallel: 1, MinHealthyTime: "1s" } };
    await fleet.submit(this.#job("steady", "1"));
    await fleet.submit(this.#job("rolling", "1", { group }));
    await fleet.submit(this.#remote.job("afar"));
    await fleet.deployment("rolling", "successful");
    await fleet.submit(this.#job("rolling", "2", { group }));
    await fleet.allocations("rolling", { count: COUNT + 1 });
    this.#steady = [
      ...(await fleet.allocations("steady", { count: COUNT })),
      ...(await fleet.allocations("afar")),
    ];
    this.#writing = this.counters.run(20, this.#ended.signal);
  }

  /** Has the deployment replace the old version's allocations, one after another. */
  promote() {
    return this.#fleet.cli("job promote -detach rolling");
  }

  /** Waits until no request is under way at the last door. */
  async moveTo(door) {
    this.door = door;
    await this.counters.turn();
  }

  async stop() {
    this.#ended.abort();
    await this.#writing;
  }

  async verify() {
    const fleet = this.#fleet;
    await fleet.deployment("rolling", "successful");
    await this.stop();
    await this.counters.verify();
    const { failures, losses, acknowledged, slowestMs } = this.counters;
    console.log(`      ${acknowledged} writes; the slowest request took ${Math.round(slowestMs)} ms`);
    expect({ failures, losses }).to.eql({ failures: [], losses: [] });
    expect(acknowledged).to.be.above(100);

    // Jobs that are submitted again must mean the same to the build that runs now.
    await fleet.submit(this.#job("steady", "1"));
    expect((await fleet.get("/v1/job/steady")).Version).to.equal(0);
    await until("every allocation to be as it was", async () => {
      const now = await Promise.all(this.#steady.map(({ ID }) => fleet.get(`/v1/allocation/${ID}`)));
      return now.every(
        ({ ClientStatus, DesiredStatus }) => ClientStatus === "running" && DesiredStatus === "run",
      );
    });
    const starts = readFileSync(join(fleet.root, "starts"), "utf8").trim().split("\n");
    expect([starts.length, new Set(starts).size], "starts, and allocations").to.eql([3 * COUNT, 3 * COUNT]);
    expect([this.#remote.started("afar").length, this.#remote.running("afar").length]).to.eql([1, 1]);
    const tasks = fleet.clients.flatMap(({ host }) =>
      host.processes().filter(({ command }) => command === "sleep 3600 "),
    );
    expect(tasks).to.have.length(2 * COUNT);
  }
}

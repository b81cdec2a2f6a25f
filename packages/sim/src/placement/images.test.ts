import { sleep } from "@drover/base";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "../story.js";

describe("while a new version's image is pulled, the old one goes on serving", () => {
  for (const [what, parts] of Object.entries({
    "in a rolling update": { group: { Count: 2 } },
    "with no deployment": { group: { Count: 2, Update: { MaxParallel: 0 } } },
    "behind a canary": { group: { Count: 2, Update: { Canary: 1, AutoPromote: true } } },
    "in a system job": { job: { Type: "system" } },
  }))
    it(
      what,
      story({ servers: 1, clients: 1 }, async (cluster) => {
        const register = (V) => cluster.register(writtenJob("web", { ...parts, task: { Env: { V } } }));
        await register("1");
        await cluster.advance("15s");
        const wanted = cluster.tasks.length;

        // Every allocation pulls for itself, as with `force_pull`.
        const { driver } = cluster.clients[0];
        const start = driver.start.bind(driver);
        const pulls = new Map();
        driver.prefetch = ({ allocationId: id }, signal) =>
          pulls.get(id) ?? pulls.set(id, sleep(cluster.clock, 20_000, signal)).get(id);
        driver.start = (spec, signal) => driver.prefetch(spec, signal).then(() => start(spec, signal));
        // An agent looks at what its drivers can do when it starts.
        cluster.clients[0].crash();
        cluster.clients[0].start();
        await cluster.advance("1s");

        await register("2");
        let secondsShort = 0;
        for (let second = 0; second < 75; second++) {
          await cluster.advance("1s");
          if (cluster.tasks.length < wanted) secondsShort++;
        }
        expect(cluster.tasks.map(({ spec }) => spec.env["V"])).to.eql(Array(wanted).fill("2"));
        expect(secondsShort).to.equal(0);
      }),
    );
});

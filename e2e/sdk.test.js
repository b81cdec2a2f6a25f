import { text } from "node:stream/consumers";
import { expect } from "chai";
import { connect, DroverError, ResponseError } from "../dist/sdk.js";
import { DevCluster } from "./support/dev-cluster.js";
import { IDLE, shellJob } from "./support/jobs.js";

const failure = (promise) =>
  promise.then(
    () => expect.fail("It succeeded."),
    (error) => error,
  );

describe("the SDK, against an agent", () => {
  let cluster, drover;
  before(async () => {
    await (cluster = new DevCluster()).start();
    drover = connect({ address: cluster.server.url, namespace: "default", region: "global" });
  });
  after(() => cluster.stop());

  async function run(Job, status) {
    await drover.jobs.register({ Job });
    for await (const [allocation] of drover.jobs.allocations.watch({ id: Job.ID }))
      if (allocation?.ClientStatus === status) return allocation.ID;
  }

  it("runs a job, watches it finish, and reads its logs and files", async () => {
    const id = await run(shellJob("greet", "echo héllo", { type: "batch" }), "complete");
    expect(await text(drover.files.logs({ id, task: "main", type: "stdout" }))).to.equal("héllo\n");
    const path = "alloc/logs/main.stdout.0";
    expect(await text(drover.files.readAt({ id, path, offset: 3, limit: 2 }))).to.equal("ll");
    expect(await drover.files.stat({ id, path })).to.include({ Size: 7 });
  });

  it("follows a log until aborted", async () => {
    const id = await run(shellJob("quiet", `echo once; ${IDLE}`), "running");
    const controller = new AbortController();
    const follow = async () => {
      for await (const chunk of drover.files.logs(
        { id, task: "main", type: "stdout", follow: true },
        controller,
      ))
        controller.abort(new Error(String(chunk)));
    };
    expect((await failure(follow())).message).to.equal("once\n");
  });

  it("pages through IDs of any spelling", async () => {
    const ids = ["p/a", "p/é?&", "p/日本%"];
    for (const id of ids) await drover.jobs.register({ Job: shellJob(id, IDLE, { count: 0 }) });
    const seen = [];
    let next_token;
    do {
      const { value, nextToken } = await drover.jobs.list.withMeta({ prefix: "p/", per_page: 1, next_token });
      for (const { ID } of value) seen.push((await drover.jobs.read({ id: ID })).ID);
      next_token = nextToken;
    } while (next_token && seen.length <= ids.length);
    expect(seen).to.eql(ids);
  });

  it("blocks until there is something newer than an index", async () => {
    const { index } = await drover.jobs.list.withMeta({ prefix: "later" });
    const waiting = drover.jobs.list.withMeta({ prefix: "later", index, wait: "30s" });
    await drover.jobs.register({ Job: shellJob("later", IDLE, { count: 0 }) });
    expect((await waiting).index).to.be.above(index);
  });

  it("rejects with a code and a status", async () => {
    const error = await failure(drover.jobs.read({ id: "nobody" }));
    expect(error).to.be.instanceOf(ResponseError).and.instanceOf(DroverError);
    expect(error).to.include({ code: "not-found", status: 404, message: "job not found" });
  });
});

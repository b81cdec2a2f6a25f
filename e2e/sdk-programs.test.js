// What the package gives a program that makes its own cluster.
import { once } from "node:events";
import { connect as dial, createServer } from "node:net";
import { expect } from "chai";
import { connect, defineJob, startDevCluster } from "../dist/sdk.js";
import { launchProgram } from "./support/drover.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { until } from "./support/waiting.js";

const config = 'consul { address = "unix:///dev/null" }';

describe("a program with a dev cluster", () => {
  let cluster, drover, proxy;
  const open = new Set();
  let accepted = 0;
  /** A client whose connections are counted. */
  const counted = () =>
    connect({ address: `127.0.0.1:${proxy.address().port}`, token: cluster.token, env: {} });

  before(async () => {
    cluster = await startDevCluster({ config: `${config}\nacl { enabled = true }` });
    ({ drover } = cluster);
    proxy = createServer((near) => {
      const far = dial(Number(new URL(cluster.address).port), "127.0.0.1");
      accepted++;
      open.add(near.on("close", () => open.delete(near) && far.destroy()));
      near
        .on("error", () => {})
        .pipe(far.on("error", () => {}))
        .pipe(near);
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
  });
  after(() => {
    proxy?.close();
    return cluster?.stop();
  });

  it("defines a job, whose mistakes are named at once", () => {
    const job = shellJob("bad", IDLE, { count: -1 });
    expect(() => defineJob({ ...job, Priority: 500 })).to.throw(/count must be[^]*priority must be/);
  });

  it("reads every page of a list in one loop, within a namespace", async () => {
    await drover.namespaces.apply({ Name: "shop" });
    const shop = drover.within({ namespace: "shop" });
    for (const path of ["a", "b", "c"]) await shop.variables.put({ path, Items: { x: "y" } });
    const paths = [];
    for await (const { Path } of shop.variables.list.all({ per_page: 2 })) paths.push(Path);
    expect([paths, await drover.variables.list()]).to.eql([["a", "b", "c"], []]);
  });

  it("reuses a connection, and closes those that are idle", async () => {
    const client = counted();
    for (let i = 0; i < 3; i++) await client.jobs.list();
    expect(accepted).to.equal(1);
    client.closeIdleConnections();
    await until("it to close", () => open.size === 0, 2000);
  });

  it("ends a log's loop, and its connection, when it is cancelled", async () => {
    await drover.jobs.register({ Job: defineJob(shellJob("talker", `echo hello; ${IDLE}`)) });
    const { ID: id } = await until("the task", async () =>
      (await drover.jobs.allocations({ id: "talker" })).find(
        ({ ClientStatus }) => ClientStatus === "running",
      ),
    );
    const cancel = new AbortController();
    const read = async () => {
      for await (const _ of counted().files.logs({ id, task: "main", type: "stdout", follow: true }, cancel))
        cancel.abort("enough");
    };
    expect(await read().catch((reason) => reason)).to.equal("enough");
    await until("it to close", () => open.size === 0, 2000);
  });

  it("gets gzip when it asks for it, and an OpenAPI document with every operation", async () => {
    const ask = async (encoding) => {
      const { headers, body } = await drover.request({
        path: "/v1/openapi.json",
        headers: { "Accept-Encoding": encoding },
      });
      const chunks = [];
      for await (const chunk of body) chunks.push(chunk);
      return [headers["content-encoding"], JSON.parse(Buffer.concat(chunks).toString())];
    };
    const [[packed, document], [plain, same]] = [await ask("br, gzip"), await ask("gzip;q=0")];
    expect([packed, plain, document]).to.eql(["gzip", undefined, same]);
    const ids = Object.values(document.paths).flatMap((methods) =>
      Object.values(methods).map(({ operationId }) => operationId),
    );
    const calls = Object.entries(drover).flatMap(([family, verbs]) =>
      typeof verbs === "object" ? Object.keys(verbs).map((verb) => `${family}.${verb}`) : [],
    );
    expect(ids).to.have.members(calls);
    expect(document.paths["/v1/job/{id}"].get.parameters).to.deep.include({
      name: "index",
      in: "query",
      required: false,
      description: "It must be a whole number, 0 or more.",
      schema: { type: "integer", minimum: 0 },
    });
    expect(document.components.schemas.Job.required).to.eql(["ID", "TaskGroups"]);
  });

  it("is told why a cluster does not start", async () => {
    expect((await startDevCluster({ config: "sever {}" }).catch((error) => error)).message).to.include(
      'Did you mean "server"?',
    );
  });

  it("leaves no agent behind when it is killed", async () => {
    const source = `import { startDevCluster } from ${JSON.stringify(new URL("../dist/sdk.js", import.meta.url))};
      console.log((await startDevCluster({ config: ${JSON.stringify(config)} })).address);`;
    const program = launchProgram(process.execPath, ["--input-type=module", "-e", source]);
    const address = await until("its address", () => program.stdout.trim());
    program.child.kill("SIGKILL");
    await until("the agent to stop", () =>
      connect({ address, env: {} })
        .status.leader()
        .then(
          () => false,
          () => true,
        ),
    );
  });
});

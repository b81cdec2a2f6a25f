import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { DevCluster } from "./support/dev-cluster.js";
import { launch } from "./support/drover.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { until } from "./support/waiting.js";

const LINES = 200_000;
const REPORT = `seq ${LINES}; printf '\\033[31moops\\r\\n' >&2; seq 3 > $NOMAD_ALLOC_DIR/data/out`;

describe("the allocation commands", () => {
  let cluster, id;
  before(async () => {
    await (cluster = new DevCluster()).start();
    await cluster.register(shellJob("report", REPORT, { type: "batch" }));
    [{ ID: id }] = await cluster.allocations("report", "complete");
  });
  after(() => cluster.stop());

  const run = (line) => cluster.server.drover(line.split(" "));
  const output = async (line) => (await run(line)).stdout;
  const start = (line) => launch(line.split(" "), { env: { DROVER_ADDR: cluster.server.url } });

  it("print a whole log, untouched", async () => {
    const expected = Array.from({ length: LINES }, (_, i) => `${i + 1}\n`).join("");
    expect((await output(`alloc logs ${id.slice(0, 8).toUpperCase()}`)) === expected).to.equal(true);
    expect(await output(`logs -stderr ${id} main`)).to.equal("\x1b[31moops\r\n");
  });

  it("print the end of a log", async () => {
    expect(await output("alloc logs -tail -n 2 -job report")).to.equal("199999\n200000\n");
    expect(await output(`alloc logs -tail -c 3 -task main ${id}`)).to.equal("00\n");
    expect(await output(`alloc logs -tail -n 50000 ${id}`)).to.match(/^150001\n/);
  });

  it("follow both streams of a task", async () => {
    const cue = join(cluster.root, "cue");
    const script = `echo old; echo early; until [ -e ${cue} ]; do sleep 0.05; done; echo late; echo err >&2; ${IDLE}`;
    await cluster.register(shellJob("chatty", script));
    await until("its first lines", async () => (await output("alloc logs -job chatty")) === "old\nearly\n");
    const follow = start("alloc logs -f -tail -n 1 -job chatty");
    try {
      await until("the last line", () => follow.stdout === "early\n");
      writeFileSync(cue, "");
      await until("the new lines", () => follow.stdout === "early\nlate\n" && follow.stderr === "err\n");
    } finally {
      follow.child.kill();
    }
  });

  it("end quietly when the reader leaves", async () => {
    const { child, exited } = start(`alloc logs ${id}`);
    await once(child.stdout, "data");
    child.stdout.destroy();
    expect(await exited).to.include({ code: 141, stderr: "" });
  });

  it("list, describe and print files", async () => {
    expect(await output(`alloc fs ${id}`)).to.match(
      /^Mode +Size +Modified Time +Name\n.* alloc\/\n.* main\/\n$/,
    );
    expect(await output(`alloc fs -stat -H ${id} alloc/data/out`)).to.match(
      /^-rw\S+ +6 +\S+ +text\/plain.* out$/m,
    );
    expect(await output(`fs ${id} alloc/data/out`)).to.equal("1\n2\n3\n");
    expect(await output("alloc fs -job -tail -n 1 report alloc/data/out")).to.equal("3\n");
  });

  it("name what is not there", async () => {
    for (const [line, message] of [
      [`alloc fs ${id} nope`, '"nope": no such file'],
      [`alloc logs ${id} nope`, 'has no task "nope".\nName one of: "main"'],
      ["alloc logs -job -group nope report", 'no allocations in group "nope"'],
      ["alloc status zz", 'No allocation(s) with prefix or ID "zz" found'],
    ]) {
      const { code, stderr } = await run(line);
      expect(stderr).to.include(message);
      expect(code).to.equal(1);
    }
  });

  it("describe an allocation at each length", async () => {
    expect(await output(`status ${id.slice(0, 8)}`)).to.match(
      /Client Status += complete[^]*Terminated +Exit Code: 0/,
    );
    expect(await output(`alloc status -short ${id}`)).to.match(/^main +dead +Terminated/m);
    expect(await output(`alloc status -verbose ${id}`)).to.match(/Placement Metrics\nNode +binpack/);
    expect(JSON.parse(await output(`alloc status -json ${id}`))).to.include({ ID: id, JobID: "report" });
  });
});

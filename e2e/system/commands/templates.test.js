import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { keysUnder, openLevelStore, unpack } from "@drover/base";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { CHECKOUT } from "../../support/npm-start.js";
import { until } from "../../support/waiting.js";
import { ONCE } from "../../support/workloads.js";

const QUICK = { Splay: 0, Wait: { Min: 1e6 } };

describe("templates on real agents, with ACLs", () => {
  const cluster = new Cluster();
  let client;
  before(async () => {
    await cluster.start({ acl: true, client: 'template { function_denylist = ["writeToFile"] }' });
    [client] = cluster.clients;
  });
  after(() => cluster.stop());

  const put = (job, Items) => cluster.server.api("PUT", `/v1/var/nomad/jobs/${job}`, { Items });
  const fileOf = ({ ID }, path) => join(client.dataDir, "alloc", ID, "main", path);
  const holds = (allocation, path, text) =>
    until(`${path} to hold ${text}`, () => readFileSync(fileOf(allocation, path), "utf8") === text);
  async function failureOf(id, task, script = "true") {
    await cluster.register(shellJob(id, script, { group: ONCE, task }));
    const [{ TaskStates }] = await cluster.allocations(id, "failed");
    return TaskStates.main.Events.find(({ FailsTask }) => FailsTask).DisplayMessage;
  }

  it("keep a task's variables across its agent's death, out of its store, and act on what changed", async () => {
    await put("web", { password: "first-secret" });
    const EmbeddedTmpl =
      '{{ with nomadVar "nomad/jobs/web" }}PASSWORD={{ .password.Value | toJSON }}{{ end }}';
    const Templates = [{ ...QUICK, DestPath: "secrets/env", EmbeddedTmpl, Envvars: true }];
    await cluster.register(shellJob("web", `echo $PASSWORD >>local/seen; ${IDLE}`, { task: { Templates } }));
    const [web] = await cluster.allocations("web");
    await holds(web, "local/seen", "first-secret\n");

    await client.kill();
    const store = await openLevelStore(join(client.dataDir, "client", "store"));
    const stored = new Map();
    for await (const [key, bytes] of store.entries(keysUnder(""))) stored.set(key, Buffer.from(bytes));
    await store.close();
    expect([...stored.values(), client.output].filter((one) => one.includes("first-secret"))).to.eql([]);
    await client.start();
    const exec = () => cluster.server.exits(0, `alloc exec ${web.ID} printenv PASSWORD`);
    expect((await until("the task to be found", exec)).stdout).to.equal("first-secret\n");
    await holds(web, "local/seen", "first-secret\n");

    // What the node shows for the task opens the servers to it, but not the task's own socket.
    const { nodeId, secret } = unpack(stored.get("identity").subarray(4));
    const [path, headers] = [
      "/v1/var/nomad/jobs/web",
      { "X-Nomad-Token": `node:${nodeId}:${secret}:${web.ID}:main` },
    ];
    symlinkSync(fileOf(web, "secrets"), join(cluster.root, "secrets"));
    const statusAt = async (where) =>
      (await once(request({ ...where, path, headers, agent: false }).end(), "response"))[0].resume()
        .statusCode;
    expect(await statusAt({ host: "127.0.0.1", port: cluster.server.ports.http })).to.equal(200);
    expect(await statusAt({ socketPath: join(cluster.root, "secrets", "api.sock") })).to.equal(403);

    await client.kill();
    await put("web", { password: "second secret" });
    await client.start();
    await holds(web, "local/seen", "first-secret\nsecond secret\n");
  });

  it("take their source from an artifact, call a plugin, and follow a file", async () => {
    const source = '{{ plugin "echo" "hi" }} {{ file "local/name" }}';
    const origin = createServer((_, response) => response.end(source)).listen(0, "127.0.0.1");
    await once(origin, "listening");
    const Artifacts = [{ GetterSource: `http://127.0.0.1:${origin.address().port}/greeting.tpl` }];
    const Templates = [
      { DestPath: "local/name", EmbeddedTmpl: "you" },
      { ...QUICK, DestPath: "local/greeting", SourcePath: "local/greeting.tpl", ChangeMode: "noop" },
    ];
    await cluster.register(shellJob("fetched", IDLE, { task: { Artifacts, Templates } }));
    const [fetched] = await cluster.allocations("fetched").finally(() => origin.close());
    await holds(fetched, "local/greeting", "hi you");
    writeFileSync(fileOf(fetched, "local/name"), "all");
    await holds(fetched, "local/greeting", "hi all");
  });

  it("write through no link that a task has made", async () => {
    const outside = join(cluster.root, "outside");
    mkdirSync(outside);
    await put("linked", { k: "1" });
    const EmbeddedTmpl = '{{ with nomadVar "nomad/jobs/linked" }}{{ .k }}{{ end }}';
    const Templates = [{ ...QUICK, DestPath: "local/conf/a", EmbeddedTmpl }];
    const script = `rm -r local/conf; ln -s ${outside} local/conf; echo >local/done; ${IDLE}`;
    const failure = failureOf("linked", { Templates }, script);
    await holds((await cluster.allocations("linked"))[0], "local/done", "\n");
    await put("linked", { k: "2" });
    expect(await failure).to.include("leads through a link");
  });

  it("fail their task, and not the agent, if they run away or are denied", async () => {
    const failing = (id, EmbeddedTmpl) =>
      failureOf(id, { Templates: [{ DestPath: "local/a", EmbeddedTmpl }] });
    expect(await failing("endless", "{{ range 1000000000000 }}{{ end }}")).to.include("at most");
    expect(await failing("denied", '{{ writeToFile "a" "" "" "0644" "x" }}')).to.include(
      "function is disabled",
    );
  });

  it("are checked by job validate, with the line, and not by job run -output", async () => {
    const path = join(cluster.root, "bad.nomad.hcl");
    const task =
      'driver = "raw_exec"\nconfig { command = "x" }\ntemplate {\ndestination = "a"\ndata = "\\n{{ end }}"\n}';
    writeFileSync(path, `job "bad" {\ntask "t" {\n${task}\n}\n}\n`);
    expect((await cluster.server.exits(1, `job validate ${path}`)).stderr).to.match(
      /bad.nomad.hcl:7:1: In data, at line 2/,
    );
    await cluster.server.exits(0, `job run -output ${path}`);
  });

  it("roll the example's greeting through its servers, which its proxy follows", async () => {
    await put("greeter", { greeting: "Hello" });
    const example = join(CHECKOUT, "examples/greeter.nomad.hcl");
    await cluster.server.exits(0, `job run -var node=${process.execPath} ${example}`);
    const [{ Address, Port }] = await cluster.get("/v1/service/greeter-proxy");
    const greets = (word) =>
      until(`both servers to say ${word}`, async () => {
        const ask = async () => (await fetch(`http://${Address}:${Port}`)).text();
        return [await ask(), await ask()].sort().join("") === `${word} from 0\n${word} from 1\n`;
      });
    await greets("Hello");
    await put("greeter", { greeting: "Hi" });
    await greets("Hi");
  });
});

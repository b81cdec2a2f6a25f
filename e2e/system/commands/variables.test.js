import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect } from "chai";
import { connect } from "../../../dist/sdk.js";
import { Cluster } from "../../support/cluster.js";
import { launch } from "../../support/drover.js";
import { isAlive, until } from "../../support/waiting.js";

const isStopped = (pid) => /^State:\s+T/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));

async function pause({ child }, commandPid) {
  child.kill("SIGTSTP");
  await until("both to stop", () => isStopped(commandPid) && isStopped(child.pid), 10_000);
}

describe("the commands for variables", () => {
  let cluster, agent, sdk;
  before(async () => {
    cluster = new Cluster();
    await cluster.start({ clients: 0, server: 'root_key_gc_threshold = "24h"' });
    agent = cluster.server;
    sdk = connect({ address: agent.url });
  });
  after(() => cluster.stop());

  const run = (line, input) => agent.drover(line.split(" "), { input, cwd: cluster.root });
  const itemsAt = async (path) => (await sdk.variables.read({ path })).Items;
  const save = (name, content) => writeFileSync(join(cluster.root, name), content);
  const lock = (...args) =>
    launch(["var", "lock", ...args], { cwd: cluster.root, env: { DROVER_ADDR: agent.url, SHELL: "" } });
  /** Holds the lock with a shell whose own child prints its process ID. */
  async function hold(...args) {
    const holder = lock(...args, "sh -c 'echo $$; exec sleep 60'; true");
    return { holder, pid: Number(await until("the command to start", () => holder.stdout)) };
  }

  it("put items from arguments, files and standard input, byte for byte", async () => {
    save("pem", "\uFEFFone\r\ntwo\n");
    const { stdout } = await run("var put app/db __proto__=a=b file=@pem piped=- at=\\@home", "\x1b[0m");
    expect(Object.entries(JSON.parse(stdout).Items)).to.eql([
      ["__proto__", "a=b"],
      ["at", "@home"],
      ["file", "\uFEFFone\r\ntwo\n"],
      ["piped", "\x1b[0m"],
    ]);
    expect((await run("var get -item=file app/db")).stdout).to.equal("\uFEFFone\r\ntwo\n");
    expect((await run("var get -out=go-template -template={{.Items.file}} app/db")).stdout).to.equal(
      "\uFEFFone\r\ntwo\n\n",
    );
    expect((await run("var get -out=table app/db")).stdout).to.match(
      /^Path += app\/db$[^]*^piped += \\u001b\[0m$/m,
    );

    save("binary", Buffer.from([0xff, 0xfe, 0x00]));
    expect((await run("var put app/key k=@binary")).stderr).to.include("is not UTF-8");
  });

  it("put a specification, and take back what they print", async () => {
    save("spec.nv.hcl", '\uFEFFpath = "spec"\r\nitems {\r\n  Port = 80\r\n  gone = "${x}"\r\n}\r\n');
    const { stdout: hcl } = await run("var put -out=hcl @spec.nv.hcl");
    expect(await itemsAt("spec")).to.eql({ Port: "80", gone: "${x}" });
    const { stdout: json } = await run("var put -in=hcl - gone= new=1", hcl);
    expect((await run("var put -", hcl)).stderr).to.include("Check-and-Set conflict");
    await run("var put copy -", json);
    expect(await itemsAt("copy")).to.eql({ Port: "80", new: "1" });
    expect((await run("var put -", 'path = "p"\nitem {}')).stderr).to.match(
      /input:2:1[^]*Did you mean "?items/,
    );
  });

  it("keep numbers in HCL as they were typed, and refuse those in JSON", async () => {
    await run("var put numbers -", "items {\n v = 1.10\n big = 12345678901234567890\n on = true\n}");
    expect(await itemsAt("numbers")).to.eql({ v: "1.10", big: "12345678901234567890", on: "true" });
    const { code, stderr } = await run("var put -force numbers -", '{"Items": {"v": 1.10}}');
    expect([code, stderr.includes('"v" must be text: put it in quotes')], stderr).to.eql([1, true]);
  });

  it("replace or purge a variable only at its index, unless forced", async () => {
    const { ModifyIndex } = await sdk.variables.put({ path: "cas", Items: { n: "1" } });
    for (const line of ["var put cas n=2", "var purge -check-index=1 cas"]) {
      const { code, stderr } = await run(line);
      expect([code, stderr.includes(`pass -check-index=${ModifyIndex}.`)], line).to.eql([1, true]);
    }
    const refusal = await sdk.variables.delete({ path: "cas", cas: 0 }).catch((error) => error);
    expect(refusal).to.deep.nested.include({ code: "conflict", status: 409, "body.Items": { n: "1" } });

    await run("var put -force cas n=3");
    expect(await itemsAt("cas")).to.eql({ n: "3" });
    expect((await run("var purge cas")).stdout).to.equal('Successfully purged variable "cas"!\n');
    expect(await run("var get cas")).to.include({ code: 1, stderr: "Variable not found\n" });
  });

  it("list by prefix, a page at a time", async () => {
    for (const path of ["list/a", "list/b"]) await sdk.variables.put({ path, Items: { k: "v" } });
    const first = await run("var list -out=terse -per-page=1 list/");
    expect(first).to.include({ stdout: "list/a\n", stderr: "Next page token: default.list/b\n" });
    const { stdout } = await run("var list -out=table -page-token=default.list/b list/");
    expect(stdout).to.match(/^Namespace +Path +Last Updated\ndefault +list\/b +\d{4}\S+\n$/);
  });

  it("run one command at a time under a lock, and pass on signals and exit codes", async () => {
    const { holder, pid } = await hold("turn");
    const waiter = lock("-verbose", "-shell=false", "turn", "sh", "-c", "touch ran; exit 7");
    await until("the second to wait", () => waiter.stderr.includes("Another holds the lock"));
    expect(await lock("-early-return", "turn", "touch ran").exited).to.include({ code: 0 });
    expect((await run("var put -force turn k=v")).stderr).to.include("is locked");
    expect(existsSync(join(cluster.root, "ran"))).to.equal(false);

    holder.child.kill("SIGTERM");
    expect([(await holder.exited).code, (await waiter.exited).code]).to.eql([143, 7]);
    await until("the first command's child to end", () => !isAlive(pid));
    expect(await sdk.variables.read({ path: "turn" })).not.to.have.property("Lock");
  });

  it("take the command, and all that it started, with them when they are killed", async () => {
    const { holder, pid } = await hold("killed");
    // Stopped, it cannot notice anything by itself.
    await pause(holder, pid);
    holder.child.kill("SIGKILL");
    await until("the command's child to end", () => !isAlive(pid), 10_000);
  });

  it("pause the command with them, and let it go on only once the lock has been renewed", async () => {
    const unlocked = await buffer(sdk.snapshots.save());
    const { holder, pid } = await hold("-ttl=1h", "paused");
    await pause(holder, pid);
    holder.child.kill("SIGCONT");
    await until("the command to go on", () => !isStopped(pid));

    await pause(holder, pid);
    await sdk.snapshots.restore({ archive: unlocked });
    holder.child.kill("SIGCONT");
    const { code, stderr } = await holder.exited;
    expect([code, stderr.split("\n")[0]]).to.eql([1, 'Lost the lock on "paused", so the command was ended.']);
    await until("the command's child to end", () => !isAlive(pid));
  });

  it("rotate the keyring, and remove a key only once it is unused", async () => {
    await sdk.variables.put({ path: "findable", Items: { k: "planted-secret" } });
    const [, old] = /^Key +State +Create Time +Publish Time\n(\w{8}) +active /.exec(
      (await run("operator root keyring list")).stdout,
    );
    await sdk.keyring.rotate();
    expect((await run(`operator root keyring remove ${old}`)).stderr).to.include("root key in use");
    expect((await run("operator root keyring rotate -now -full")).stdout).to.match(/^\w{8} +active /m);
    await until(
      "the variables to move",
      async () => !(await sdk.keyring.list()).some(({ State }) => State === "rekeying"),
    );
    expect((await run(`operator root keyring remove ${old}`)).stdout).to.include(
      `Removed encryption key ${old}`,
    );
    expect(await itemsAt("findable")).to.eql({ k: "planted-secret" });

    const files = readdirSync(agent.dataDir, { recursive: true, withFileTypes: true }).filter((one) =>
      one.isFile(),
    );
    const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
    expect(stored.match(/findable|planted-secret/g))
      .to.include("findable")
      .and.not.include("planted-secret");
  });

  it("end the command, and all that it started, when the lock is lost", async () => {
    const { holder, pid } = await hold("-ttl=10s", "-max-retry=0", "lost");
    await agent.kill();
    const { code, stderr } = await holder.exited;
    expect([code, stderr.split("\n")[0]]).to.eql([1, 'Lost the lock on "lost", so the command was ended.']);
    await until("the command's child to end", () => !isAlive(pid));
  });
});

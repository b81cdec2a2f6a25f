import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { silentLogger } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { launchRaft } from "../index.js";
import { optionsFor } from "../simulation/cluster.js";
import { Ledger } from "../simulation/ledger.js";
import { FOREVER, numbered } from "../simulation/scenario.js";

async function freeAddresses(count) {
  const holders = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(holders.map((holder) => once(holder, "listening")));
  const addresses = holders.map((holder) => `127.0.0.1:${holder.address().port}`);
  await Promise.all(holders.map((holder) => once(holder.close(), "close")));
  return addresses;
}

function leaderAmong(servers) {
  return new Promise((resolve) => {
    const look = () => {
      const leader = servers.find(({ raft }) => raft.status.leadingTerm !== undefined);
      if (leader) resolve(leader);
    };
    for (const { raft } of servers) raft.watch(look);
    look();
  });
}

const write = ({ raft }, commands) =>
  Promise.all(commands.map((command) => raft.propose(raft.status.term, Buffer.from(command))));

describe("Raft in real threads, on level and gRPC", () => {
  let root, running;

  async function start(options) {
    const ledger = new Ledger();
    const raft = await launchRaft(options, {
      log: silentLogger,
      logSettings: { level: "silent", json: false },
    })(ledger);
    running.push(raft);
    return { raft, ledger, options };
  }

  beforeEach(async () => {
    root = await mkdtemp(join(tmpdir(), "drover-raft-"));
    running = [];
  });
  afterEach(async () => {
    await Promise.all(running.map((raft) => raft.stop()));
    await rm(root, { recursive: true });
  });

  it("forms a cluster, outlives its leader, sends it a snapshot, and restarts from disk", async () => {
    const addresses = await freeAddresses(3);
    const servers = await Promise.all(
      addresses.map((address, i) =>
        start({
          ...optionsFor(`s${i}`, address),
          folder: join(root, `s${i}`),
          bootstrapExpect: 3,
          join: { addresses, intervalMs: 1000, maxAttempts: 0 },
        }),
      ),
    );
    const first = await leaderAmong(servers);
    expect(await write(first, ["a", "b"])).to.eql([0, 1]);
    await first.raft.stop();
    await first.raft.ended;

    const rest = servers.filter((server) => server !== first);
    const bulk = ["big".padEnd(3 << 20, "."), ...numbered("w", 10_000)];
    const second = await leaderAmong(rest);
    await write(second, bulk);
    while ((await second.raft.report()).snapshotIndex === 0);

    const returned = await start({ ...first.options, join: { ...first.options.join, addresses: [] } });
    await returned.raft.applied(second.raft.appliedIndex, FOREVER);
    await returned.raft.readBarrier(FOREVER);
    expect(returned.ledger.restores).to.equal(1);
    expect(returned.ledger.commands).to.eql(["a", "b", ...bulk]);

    await Promise.all(running.map((raft) => raft.stop()));
    const last = await leaderAmong(await Promise.all(servers.map(({ options }) => start(options))));
    expect(last.ledger.commands).to.eql(["a", "b", ...bulk]);
  });

  it("runs without a folder, and names a port that is taken", async () => {
    const [address] = await freeAddresses(1);
    expect(await write(await leaderAmong([await start(optionsFor("dev", address))]), ["a"])).to.eql([0]);
    const error = await rejection(start(optionsFor("other", address)));
    expect(error).to.include({
      name: "DroverError",
      message: `Cannot listen on ${address}: the address is already in use.`,
    });
  });

  it("names a join address that is none", async () => {
    const options = optionsFor("s1", "127.0.0.1:0");
    const error = await rejection(start({ ...options, join: { ...options.join, addresses: [""] } }));
    expect(error.message).to.equal('"" is not an address.');
  });

  it("names a folder that is locked, and one that cannot be written", async () => {
    const [first, second] = await freeAddresses(2);
    await start({ ...optionsFor("s1", first), folder: root });
    const locked = await rejection(start({ ...optionsFor("s2", second), folder: root }));
    expect(locked.message).to.equal(`The data in ${join(root, "raft/log")} is locked by another process.`);

    const folder = join(root, "node-id", "server");
    const unwritable = await rejection(start({ ...optionsFor("s2", second), folder }));
    expect(unwritable.message).to.include(`Cannot write to ${folder}: ENOTDIR`);
    expect(unwritable.hint).to.include("data_dir");
  });

  it("does not start from a damaged snapshot", async () => {
    const [address] = await freeAddresses(1);
    const options = { ...optionsFor("s1", address), folder: root, snapshotThreshold: 5 };
    const server = await leaderAmong([await start(options)]);
    await write(server, numbered("word", 10));
    while ((await server.raft.report()).snapshotIndex === 0);
    await server.raft.stop();
    const bytes = await readFile(join(root, "raft/snapshot"));
    bytes[bytes.indexOf("word3")] ^= 1;
    await writeFile(join(root, "raft/snapshot"), bytes);
    const error = await rejection(start(options));
    expect(error.code).to.equal("unreadable");
    expect(error.message).to.include(`The snapshot in ${root} is damaged`);
  });
});

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { checkLinearizable } from "@drover/sim";
import { expect } from "chai";
import { install } from "./debian.js";
import { runSealed } from "./sealed.js";
import { INSTALL_TIMEOUT_MS } from "./workbench.js";

const DRILL = fileURLToPath(new URL("partitions/drill.js", import.meta.url));

describe("five servers in network namespaces, through partitions, SIGKILL and SIGSTOP", function () {
  this.timeout(INSTALL_TIMEOUT_MS);
  let root, calls, faults;

  before(async () => {
    expect(process.getuid(), "the user ID, as namespaces need root").to.equal(0);
    await install("iproute2", "nftables");
    root = mkdtempSync(join(tmpdir(), "drover-partitions-"));
    expect(runSealed([process.execPath, DRILL, root]), "the drill's exit code").to.equal(0);
    ({ calls, faults } = JSON.parse(readFileSync(join(root, "record.json"), "utf8")));
  });
  after(() => root && rmSync(root, { recursive: true, force: true }));

  it("keep concurrent check-and-set histories on variables linearizable", () => {
    const checks = calls.filter(({ expected }) => expected !== undefined);
    const count = (outcome) => checks.filter((call) => call.outcome === outcome).length;
    const tally = {
      calls: calls.length,
      won: count("done"),
      lost: count("found"),
      unknown: count("unknown"),
    };
    console.log(`      ${JSON.stringify(tally)}`);
    expect(Math.min(tally.won, tally.lost)).to.be.above(100);
    expect(checkLinearizable(calls)).to.eql([]);
  });

  it("take writes under every fault that leaves a majority, and under no other", () => {
    expect(new Set(faults.map(({ leavesMajority }) => leavesMajority))).to.eql(new Set([true, false]));
    for (const { name, leavesMajority, tookWrite } of faults)
      expect(tookWrite, name).to.equal(leavesMajority);
  });

  it("would fail the check for linearizable histories with one stale read", () => {
    const reads = calls.filter(({ kind, found }) => kind === "get" && found);
    const last = reads.at(-1);
    const { found } = reads.find(({ key }) => key === last.key);
    expect(
      checkLinearizable(calls.map((call) => (call === last ? { ...call, found } : call))),
    ).to.have.length(1);
  });
});

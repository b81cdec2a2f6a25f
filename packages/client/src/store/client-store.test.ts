import { readFileSync } from "node:fs";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { connectedRig, Rig, storedJob } from "../testing/rig.js";
import { ClientStore } from "./client-store.js";
import { STORE_FORMAT } from "./migrations.js";
import { seal, unseal } from "./sealed.js";

/** Each is a real store, in base64. Never change one: every release must open it. */
function storedIn(format) {
  const stored = JSON.parse(readFileSync(new URL(`format-${format}.json`, import.meta.url), "utf8"));
  return Object.entries(stored).map(([key, text]) => [key, Buffer.from(text, "base64")] as const);
}

describe("the client's store", () => {
  const pinned = storedIn(STORE_FORMAT);

  async function rigWith(entries) {
    const rig = new Rig();
    const changes = entries.map(([key, value]) => ({ type: "put", key, value }));
    await rig.machine.store.write(changes, { sync: true });
    return rig;
  }

  /** Every field's path, with the type of its value. */
  const shapeOf = (value, path) =>
    typeof value === "object" && value !== null && !ArrayBuffer.isView(value)
      ? Object.entries(value).flatMap(([key, item]) => shapeOf(item, `${path}.${key}`))
      : [`${path}: ${typeof value}`];

  for (let format = 1; format <= STORE_FORMAT; format++)
    it(`opens format ${format}, and goes on from it`, async () => {
      const rig = await rigWith(storedIn(format));
      rig.servers.index = 2;
      rig.servers.place("a", storedJob("j"), { DeploymentID: "d" });
      await rig.listen("s1");
      await rig.start();
      const { Fingerprint, Seen } = rig.servers.received[0].message.Hello;
      expect([Fingerprint.ID, Seen.Index]).to.eql(["50f8641e-5f4c-bf4f-f364-8ad198105f08", 2]);
      expect(rig.report("a").Healthy).to.equal(true);
      expect(rig.state("a")).to.include({ Restarts: 1, State: "running" });
      expect(rig.state("a").Events[3]).to.include({ Type: "Terminated", ExitCode: 3 });
    });

  it(`writes format ${STORE_FORMAT}`, async () => {
    const rig = await connectedRig();
    await rig.place("a", storedJob("j"), { DeploymentID: "d" });
    await rig.clock.advance(11_000);
    rig.driver.runs[0].exit(3);
    await rig.clock.advance(20_000);
    const written = [];
    for await (const entry of rig.machine.store.entries({ from: "", to: "~" })) written.push(entry);
    // A job's own fields are the model's to pin.
    const shapes = (entries) =>
      entries.flatMap(([key, bytes]) => (key.startsWith("job/") ? key : shapeOf(unseal(key, bytes), key)));
    expect(shapes(written)).to.have.members(shapes(pinned));
  });

  it("keeps apart two jobs that a restored backup gave the same version", async () => {
    const rig = new Rig();
    const { store } = await ClientStore.open(rig.world(), rig.machine.store);
    const jobs = [1, 2].map((SubmitTime) => ({ ...storedJob("j"), SubmitTime }));
    for (const job of jobs) store.put({ record: { assignment: { ID: `a${job.SubmitTime}` } }, job });
    await rig.clock.run(store.written({ sync: true }));
    const { found } = await ClientStore.open(rig.world(), rig.machine.store);
    expect(found.map(({ job }) => job)).to.eql(jobs);
  });

  it("refuses a newer format, leaves it untouched, and says what can be done", async () => {
    const rig = await rigWith([["format", seal(99)]]);
    const error = await rejection(rig.start());
    expect(error.hint).to.match(
      /^Downgrades are unsupported.* drain this node and move client\/ and alloc\/ out/,
    );
    const keys = [];
    for await (const [key] of rig.machine.store.entries({ from: "", to: "~" })) keys.push(key);
    expect(keys).to.eql(["format"]);
    expect([error.code, error.message]).to.eql([
      "unreadable",
      `The client's store is in format 99, and this version of drover reads up to ${STORE_FORMAT}.`,
    ]);
  });

  it("refuses a damaged value, and a store that has lost a record that it needs", async () => {
    for (const [key, bytes] of pinned) {
      const others = pinned.filter(([other]) => other !== key);
      const flipped = bytes.map((byte, i) => (i === bytes.length - 1 ? byte ^ 1 : byte));
      const damaged = await rejection((await rigWith([...others, [key, flipped]])).start());
      expect(damaged.message).to.equal(`The client's store is damaged: ${key} fails its checksum.`);
      const lost = key.startsWith("allocation/") ? "1 of its allocations' records" : key;
      expect((await rejection((await rigWith(others)).start())).message).to.include(`${lost} is missing`);
    }
  });
});

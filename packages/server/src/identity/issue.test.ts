// packages/sim tests the rest of it in whole clusters, whose clients ask only for what is theirs.
import { Meter, seededRandom } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { createLocalJWKSet, jwtVerify } from "jose";
import { Keyring } from "../keyring/keyring.js";
import { issueToken } from "./issue.js";
import { identityReads } from "./operations.js";

describe("a node that asks for a token", () => {
  const [clock, random] = [new SimulatedClock(), seededRandom(1)];
  const keyring = new Keyring(
    { status: { clusterId: "c1" }, rootKey: async () => new Uint8Array(32) },
    random,
  );
  const job = sampleJob("web", { task: { Identities: [{ Name: "a", Audience: ["x"] }] } });
  const tablesWith = (key, more = {}) => ({
    allocations: {
      peek: (ID) => (ID === "a1" ? { ID, NodeID: "n1", TaskGroup: "app", ...more } : undefined),
    },
    jobVersions: { get: () => job },
    dataKeys: { by: () => [key], scan: () => [key] },
  });
  const ask = (tables, nodeId = "n1", request = {}) =>
    issueToken(
      { state: { tables }, keyring, clock, random, meter: new Meter(), options: { self: { region: "r" } } },
      nodeId,
      {
        AllocationID: "a1",
        Task: "main",
        Name: "a",
        ...request,
      },
    );
  before(() => keyring.load());

  it("gets one that a JOSE library accepts by the published keys", async () => {
    const tables = tablesWith(await keyring.newWholeKey(undefined));
    const keys = createLocalJWKSet(identityReads["identity.keys"](tables));
    const { payload } = await jwtVerify((await ask(tables)).Grant.Token, keys, {
      audience: "x",
      currentDate: new Date(clock.now() / 1e6),
    });
    expect(payload.sub).to.equal("r:default:web:app:main:a");
  });

  it("gets none for another node's allocation, one that has ended, or an identity that the job does not use", async () => {
    const key = keyring.newKey(undefined);
    const tables = tablesWith(key);
    expect(await ask(tables)).to.have.keys("Delay");
    for (const reply of [
      ask(tables, "n2"),
      ask(tables, "n1", { AllocationID: "a2" }),
      ask(tables, "n1", { Task: "other" }),
      ask(tables, "n1", { Name: "default" }),
      ...["complete", "failed", "lost"].map((ClientStatus) => ask(tablesWith(key, { ClientStatus }))),
    ])
      expect(await reply).to.have.keys("Refusal");
  });
});

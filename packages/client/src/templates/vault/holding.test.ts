import { minutes, toMillis } from "@drover/base";
import { EMPTY_SECRET } from "@drover/vault";
import { expect } from "chai";
import { gistOf, holdingOf } from "./holding.js";

function planFor(secret) {
  const occasion = { token: "t", poll: minutes(5), moment: { now: 0, chance: 0 } };
  const { next, dueAt } = holdingOf({ ...EMPTY_SECRET, ...secret }, occasion).term;
  return `${next} at ${toMillis(dueAt) / 1000}`;
}

describe("a secret that a template has", () => {
  for (const { kind, secret, plan } of [
    {
      kind: "a renewable lease",
      secret: { lease_id: "a", lease_duration: 3600, renewable: true },
      plan: "renew at 1440",
    },
    { kind: "a fixed lease", secret: { lease_id: "a", lease_duration: 3600 }, plan: "replace at 3240" },
    {
      kind: "a certificate",
      secret: { data: { certificate: "c", expiration: 86_400 } },
      plan: "replace at 77760",
    },
    {
      kind: "a static role's password",
      secret: { data: { ttl: 60, rotation_period: 900 } },
      plan: "replace at 61",
    },
    { kind: "a value with a ttl", secret: { lease_duration: 10 }, plan: "replace at 8" },
    {
      kind: "a value with the store's default ttl",
      secret: { lease_duration: 2_764_800 },
      plan: "replace at 240",
    },
    { kind: "a versioned value", secret: { data: { data: {} } }, plan: "replace at 240" },
  ])
    it(`is due to ${plan} s if it is ${kind}`, () => {
      expect(planFor(secret)).to.equal(plan);
    });

  it("does not change with its request or its countdown to rotation", () => {
    const read = (request_id, ttl, password) =>
      gistOf({ request_id, data: { ttl, rotation_period: 900, password } });
    expect(read("a", 60, "x"))
      .to.eql(read("b", 30, "x"))
      .and.not.eql(read("a", 60, "y"));
  });
});

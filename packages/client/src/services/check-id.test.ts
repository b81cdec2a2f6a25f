import { sampleGroup } from "@drover/model/testing";
import { expect } from "chai";
import { check, service } from "../testing/service-rig.js";
import { checkIdOf } from "./check-id.js";

describe("a check's ID", () => {
  const place = { group: "app", serviceId: "_nomad-task-a-main-web-http", namesakes: 0 };
  const [usual] = sampleGroup({ group: { Services: [service("web", { Checks: [check("up")] })] } })
    .Services[0].Checks;

  it("has the form of its provider, and stays the same in every release", () => {
    expect(checkIdOf("nomad", place, usual)).to.equal("384bb8d101ea5635e031de9d02b5f0c7");
    expect(checkIdOf("consul", place, usual)).to.match(
      /^_nomad-check-384bb8d101ea5635e031de9d02b5f0c7[\da-f]{8}$/,
    );
  });

  it("changes with its place and with what it asks, but not with its headers or its restarts", () => {
    const fields =
      "Name Type PortLabel OnUpdate AddressMode Interval Timeout Protocol Path Method Command Args";
    const ids = [
      ...fields.split(" ").map((key) => checkIdOf("nomad", place, { ...usual, [key]: "other" })),
      ...Object.keys(place).map((key) => checkIdOf("nomad", { ...place, [key]: "other" }, usual)),
    ];
    expect(new Set(ids).size).to.equal(ids.length);
    const renewed = { ...usual, Header: { Authorization: ["new"] }, CheckRestart: { Limit: 1 } };
    expect(checkIdOf("nomad", place, renewed)).to.equal(checkIdOf("nomad", place, usual));
  });
});

import { Rights } from "@drover/acl";
import { expect } from "chai";
import { lackOf } from "./permissions.js";

describe("what a page says that a token lacks", () => {
  const Variables = { Paths: [{ PathSpec: "app/*", Capabilities: ["write"] }] };
  const rights = new Rights([
    {
      Namespaces: [{ Name: "team", Capabilities: ["submit-job", "alloc-exec"], Variables }],
      Node: { Policy: "read" },
    },
  ]);
  const allows = (permission, subject) => lackOf(rights, permission, subject) === undefined;

  it("goes by the namespace, the path and the area", () => {
    expect(
      ["team", "*", "default"].map((namespace) => allows("deployment:promote-deployment", { namespace })),
    ).to.eql([true, true, false]);
    expect(["app/db", "db"].map((path) => allows("variable:write", { namespace: "team", path }))).to.eql([
      true,
      false,
    ]);
    expect(["node:read", "node:write", "management", "bearer"].map((one) => allows(one))).to.eql([
      true,
      false,
      false,
      true,
    ]);
  });

  it("knows that a command in an unconfined task is one on the node", () => {
    expect(
      ["docker", "raw_exec"].map((driver) =>
        lackOf(rights, "task:alloc-exec", { namespace: "team", driver }),
      ),
    ).to.eql([undefined, "This needs the capability alloc-node-exec."]);
  });
});

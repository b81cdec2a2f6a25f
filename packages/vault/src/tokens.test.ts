import { expect } from "chai";
import { allowsAlias } from "./tokens.js";

describe("a token role", () => {
  it("allows the entity aliases that fit its globs, in lower case", () => {
    const role = { allowed_entity_aliases: ["db", "web-*", "*-a.b-*"] };
    const aliases = ["db", "DB", "db2", "web-", "Web-Front", "my-web-x", "x-a.b-y", "x-aab-y"];
    expect(aliases.filter((alias) => allowsAlias(role, alias))).to.eql([
      "db",
      "DB",
      "web-",
      "Web-Front",
      "x-a.b-y",
    ]);
    expect(allowsAlias({ allowed_entity_aliases: null }, "db")).to.equal(false);
  });
});

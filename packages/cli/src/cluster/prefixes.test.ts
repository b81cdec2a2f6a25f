import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { findOne } from "./prefixes.js";

const find = (typed, ids) =>
  findOne(typed, {
    noun: "job",
    search: async (prefix) => ids.filter((id) => id.startsWith(prefix)).map((ID) => ({ ID })),
    list: (matches) => matches.map(({ ID }) => ID),
  });

describe("a prefix", () => {
  it("finds its only match, or the ID that it spells in full", async () => {
    expect(await find("w", ["web", "db"])).to.eql({ ID: "web" });
    expect(await find("web", ["web2", "web"])).to.eql({ ID: "web" });
  });

  it("lists the first of many matches", async () => {
    const { message } = await rejection(
      find(
        "w",
        Array.from({ length: 25 }, (_, i) => `w${i}`),
      ),
    );
    expect(message).to.match(/^Prefix "w" matched multiple jobs\n\nw0\n.*\nw19\nand 5 more$/s);
  });

  it("cannot be empty", async () => {
    expect((await rejection(find("", ["web"]))).message).to.equal("The job's ID is empty.");
  });
});

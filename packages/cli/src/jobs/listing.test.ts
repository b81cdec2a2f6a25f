import { expect } from "chai";
import { findJob, findJobKey } from "./listing.js";

/** A client of a cluster that has these jobs. `sent` gathers the IDs that it was sent. */
function clientOf(ids) {
  const sent = [];
  const withMeta = ({ prefix, per_page = Infinity }) => {
    const matches = ids.filter((ID) => ID.startsWith(prefix));
    const page = matches.slice(0, per_page);
    sent.push(...page);
    return Promise.resolve({ value: page.map((ID) => ({ ID })), nextToken: matches[per_page] });
  };
  const list = Object.assign(async (query) => (await withMeta(query)).value, { withMeta });
  return { drover: { namespace: "default", jobs: { list } }, sent };
}

describe("finding a job", () => {
  const IDS = ["render", "render/dispatch-1", "render/dispatch-2", "report"];

  it("by its whole ID fetches none of its children", async () => {
    const { drover, sent } = clientOf(IDS);
    expect([await findJob(drover, "render"), sent]).to.eql([{ ID: "render" }, ["render"]]);
  });

  it("by the start of its ID looks past the first that matches", async () => {
    const { drover } = clientOf(IDS);
    expect(await findJobKey(drover, "re", ({ ID }) => ID === "report")).to.include({ id: "report" });
  });
});

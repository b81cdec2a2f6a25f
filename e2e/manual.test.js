import { readFileSync } from "node:fs";
import { expect } from "chai";
import { page, PAGE } from "../scripts/inventory.js";

describe("the manual", () => {
  it("lists every block, setting, route and command as it is now: run `npm run inventory` if not", async () => {
    expect(readFileSync(PAGE, "utf8")).to.equal(await page());
  });
});

// How much is loaded and drawn. `npm run bench -- pages` has the times.
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { launch } from "../../support/drover.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { launchBrowser, openTab } from "./browser.js";

describe("the web pages, with 1,000 nodes and 10,000 allocations", function () {
  this.timeout(120_000);
  const cluster = new Cluster();
  let browser, nodes, tab, page;
  const elements = () => page.locator("body *").count();

  before(async () => {
    [browser] = await Promise.all([launchBrowser(), cluster.start({ clients: 0 })]);
    nodes = launch(["simulate", "nodes", `-servers=127.0.0.1:${cluster.server.ports.rpc}`, "-count=1000"]);
    await until("the nodes", () => nodes.stdout.includes("Registered"), 60_000);
    const task = { Resources: { CPU: 300, MemoryMB: 256 } };
    for (let i = 0; i < 100; i++) await cluster.register(shellJob(`job-${i}`, IDLE, { count: 100, task }));
    tab = await openTab(browser, cluster.server.url);
    ({ page } = tab);
  });
  afterEach(function () {
    return tab.settle(this.currentTest);
  });
  after(async () => {
    await browser?.close();
    nodes?.child.kill("SIGKILL");
    await nodes?.exited;
    await cluster.stop();
  });

  it("load under 300 KB of script for the first page, and draw the map in a few elements for each node", async () => {
    await page.goto("/ui/");
    await tab.sees("10,000 allocations.");
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter(({ name }) => name.endsWith(".js"))
        .map((one) => one.encodedBodySize),
    );
    expect(scripts.reduce((sum, bytes) => sum + bytes, 0)).to.be.within(10_000, 300_000);
    expect(await page.locator("[data-node]").count()).to.equal(1000);
    expect(await elements()).to.be.below(2500);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/large.png`, fullPage: true });
  });

  it("keep the map current from events, without reading all allocations again", async () => {
    let lists = 0;
    page.on(
      "request",
      (request) => (lists += Number(/\/v1\/allocations.*resources=true/.test(request.url()))),
    );
    await cluster.server.api("DELETE", "/v1/job/job-0");
    await tab.sees("9,900 allocations.");
    expect(lists).to.equal(0);
    await page.locator("[data-node]").first().focus();
    await page.keyboard.press("ArrowRight");
    await tab.sees("simulated-1", ".tile");
  });

  it("page and filter their lists", async () => {
    const firstCells = () => page.locator("tbody td:first-child").allTextContents();
    for (const [name, text, matches] of [
      ["Clients", "simulated-999", 1],
      ["Allocations", "job-42.app[7", 11],
    ]) {
      await tab.link(name).click();
      await tab.button("Next").waitFor();
      const first = await firstCells();
      await tab.button("Next").click();
      await until(
        "the next page",
        async () => (await firstCells()).filter((one) => !first.includes(one)).length === 50,
      );
      expect(await elements()).to.be.below(1000);
      await page.getByLabel("Filter", { exact: true }).fill(text);
      await until("the matches", async () => (await firstCells()).length === matches);
    }
  });
});

// Every page of a busy cluster with ACLs. With SCREENSHOTS set to a folder, a picture of each is saved there.
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { unmountBelow } from "../workloads/support/leftovers.js";
import { launchBrowser, openTab } from "./browser.js";
import { LONG_TAG, showcase } from "./showcase.js";

const MARKUP = "<img/src=x/onerror=alert(1)><b>bold";
const LOOKS = {
  light: { colorScheme: "light" },
  phone: { colorScheme: "dark", viewport: { width: 360, height: 740 } },
  ...(process.env.SCREENSHOTS && { dark: { colorScheme: "dark" } }),
};

describe("the web pages", function () {
  this.timeout(240_000);
  const cluster = new Cluster();
  let browser, paths, tab, page;

  async function open(options, { token = cluster.access.token } = {}) {
    tab = await openTab(browser, cluster.server.url, options);
    ({ page } = tab);
    if (!token) return;
    await page.goto("/ui/");
    await page.getByLabel("Secret ID").fill(` ${token} `);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
  }

  async function visit(path) {
    await page.goto(path);
    await page.locator("h1").waitFor();
    await until("it to load", async () => (await page.locator(".loading").count()) === 0);
  }

  async function tokenWith(Name, Rules) {
    await cluster.server.api("PUT", `/v1/acl/policy/${Name}`, { Name, Rules });
    return cluster.server.api("PUT", "/v1/acl/token", { Name, Type: "client", Policies: [Name] });
  }

  before(async () => {
    const config = 'ui {\nlabel { text = "staging" }\n}';
    [browser] = await Promise.all([launchBrowser(), cluster.start({ clients: 3, acl: true, config })]);
    paths = await showcase(cluster);
  });
  afterEach(function () {
    return tab.settle(this.currentTest).finally(tab.close);
  });
  after(async () => {
    await browser?.close();
    await cluster.stop({ beforeRemoval: () => unmountBelow(cluster.root) });
  });

  for (const [look, options] of Object.entries(LOOKS))
    it(`all draw with no error, and no wider than the screen: ${look}`, async () => {
      await open(options);
      const faults = [];
      for (const [name, path] of Object.entries(paths)) {
        await visit(path);
        if (process.env.SCREENSHOTS) {
          await page.waitForTimeout(/^(allocation|task|client)$/.test(name) ? 6000 : 400);
          await page.screenshot({
            path: join(process.env.SCREENSHOTS, `${name}.${look}.png`),
            fullPage: true,
          });
        }
        if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
          faults.push(`${name} is too wide`);
        faults.push(
          ...(await page.locator(".notice.bad, .empty:has-text('It is not here')").allTextContents()),
        );
      }
      expect(faults).to.eql([]);
      // These jobs came with no text.
      tab.complaints.splice(0, Infinity, ...tab.complaints.filter((one) => !/404.*\/submission/.test(one)));
    });

  it("tell what is wrong: a failing job, a blocked placement and a canary, beside each node's free room", async () => {
    await open();
    await page.getByRole("row", { name: "mailer" }).getByText("Exit Code: 1").waitFor();
    await page
      .getByRole("row", { name: "analytics" })
      .getByText('Dimension "memory" exhausted on 3 nodes')
      .waitFor();
    await page.getByRole("row", { name: "shop" }).getByText("awaits promotion").waitFor();
    await tab.sees("2 things need attention");
    await tab.sees("17 allocations. Free for new work: 15.7 GHz");
    await tab.sees("staging", "header");
  });

  it("say why a job finds no node, for the cluster and for one client, and show a failed task's stderr", async () => {
    await open();
    await visit(paths["job-why"]);
    await tab.sees(/memory \d+ is wanted; the most free on any node is/);
    await tab.sees(/lower memory of task/);
    await page.getByLabel("Client").fill("client1");
    await tab.button("Ask").click();
    await tab.sees("client1 cannot take an allocation");
    await visit("/ui/jobs/mailer@default?tab=why");
    await tab.sees("Exit Code: 1");
    await page.getByLabel("The end of its stderr").waitFor();
  });

  it("link a task's CSI volume by its ID and namespace, and not by the job's name for it", async () => {
    await open();
    await visit(paths["task-with-volume"]);
    await tab.link("pages[0]").click();
    await page.waitForURL(paths["csi-volume"]);
    await tab.sees("schedulable");
  });

  it("wrap a long tag in an allocation's table of services, and show its checks", async () => {
    await open();
    await visit(paths.allocation);
    await page.getByRole("row", { name: "alive" }).getByText("success").waitFor();
    const table = page.locator(".scrolls", { hasText: LONG_TAG });
    expect(await table.evaluate((box) => box.scrollWidth - box.clientWidth)).to.equal(0);
  });

  it("switch namespaces and themes, and remember both", async () => {
    await open({ colorScheme: "light" });
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await ground();
    await visit(paths.jobs);
    await page.getByLabel("Namespace").selectOption("data");
    await page.getByLabel("Theme").selectOption("dark");
    await visit(paths.jobs);
    expect(await page.locator("tbody td:first-child").allTextContents()).to.eql(["wiki"]);
    await until("it to be dark", async () => (await ground()) !== light);
  });

  it("can be worked with no mouse", async () => {
    await open();
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    async function choose(text) {
      for (let presses = 0; (await focused()) !== text; presses++) {
        expect(presses, `Tab reaches ${text}`).to.be.below(60);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    }
    await visit("/ui/");
    await choose("Jobs");
    await tab.link("nightly").waitFor();
    await choose("nightly");
    await tab.button("Stop Job").waitFor();
    await choose("Stop Job");
    await until("the focus to move", async () => (await focused()) === "Cancel");
    await choose("Yes, Stop Job");
    await tab.sees("stopped", ".heading");
  });

  it("disable what a token lacks, say why, and sign it out when it is deleted", async () => {
    const { SecretID, AccessorID } = await tokenWith("reader", 'namespace "default" { policy = "read" }');
    await open({}, { token: SecretID });
    await tab.sees('This needs the policy node { policy = "read" }.');
    await visit(paths.job);
    for (const name of ["Stop Job", "Edit", "Promote Canaries", "Fail Deployment", "Scale Group"])
      expect(await tab.button(name).getAttribute("aria-disabled"), name).to.equal("true");
    expect(await tab.button("Stop Job").getAttribute("title")).to.equal(
      "This needs the capability deregister-job.",
    );
    await tab.button("Stop Job").click({ force: true });
    expect(await page.locator("dialog").count()).to.equal(0);
    for (const name of ["task-logs", "task-terminal", "allocation-files", "servers", "client", "variable"]) {
      await visit(paths[name]);
      await tab.sees("This needs the");
    }
    await visit(paths.jobs);
    await tab.sees("Live", "header");
    expect(tab.complaints).to.eql([]);

    await cluster.server.api("DELETE", `/v1/acl/token/${AccessorID}`);
    await tab.sees("You have been signed out", "body");
    await tab.button("Sign In").waitFor();
    expect(tab.complaints.splice(0).filter((one) => !one.includes("403"))).to.eql([]);
  });

  it("plan a job for a token that has only some other namespace", async () => {
    const { SecretID } = await tokenWith("analyst", 'namespace "data" { policy = "write" }');
    await open({}, { token: SecretID });
    await visit(paths.editor);
    await tab.button("Plan").click();
    await tab.sees("The plan for web, in data");
  });

  it("sign in by the link of drover ui -authenticate, which works once and leaves the address", async () => {
    const { stdout } = await cluster.server.exits(0, "ui -authenticate -show-url sho");
    const [link] = /http:\S+/.exec(stdout);
    expect(link).to.not.include(cluster.access.token);
    await open({}, { token: "" });
    await page.goto(link);
    await tab.button("Stop Job").waitFor();
    await page.waitForURL("/ui/jobs/shop@default");
    await tab.link("Bootstrap Token").click();
    await tab.button("Sign Out").click();
    expect(tab.complaints).to.eql([]);
    await page.goto(link);
    await tab.sees("That link does not sign in any more.", "body");
    expect(tab.complaints.splice(0)).to.have.length(1);
  });

  it("show markup in names, meta, events, file names and logs as text, under a strict policy", async () => {
    const file = MARKUP.replaceAll("/", " ");
    const job = shellJob(MARKUP, `echo '${MARKUP}' | tee 'local/${file}'; ${IDLE}`);
    const broken = {
      Name: "broken",
      Tasks: [{ Name: "main", Driver: "raw_exec", Config: { command: `/${MARKUP}` } }],
    };
    const UI = { Description: MARKUP, Links: [{ Label: "run me", URL: "javascript:alert(1)" }] };
    await cluster.register({
      ...job,
      UI,
      Meta: { [MARKUP]: MARKUP },
      TaskGroups: [...job.TaskGroups, broken],
    });
    const [good] = await cluster.allocations(MARKUP);
    const bad = await until("a failure", async () =>
      (await cluster.get(`/v1/job/${encodeURIComponent(MARKUP)}/allocations`)).find((one) =>
        JSON.stringify(one.TaskStates).includes("onerror"),
      ),
    );
    await open();
    for (const [path, text, selector] of [
      ["jobs", MARKUP, "td"],
      [`jobs/${encodeURIComponent(MARKUP)}@default`, MARKUP, "td code"],
      [`allocations/${bad.ID}`, MARKUP, "td .text"],
      [`allocations/${good.ID}/main?tab=logs`, MARKUP, "section"],
      [`allocations/${good.ID}/main?tab=files&path=local`, file, "td"],
      [`allocations/${good.ID}/main?tab=files&path=local/${encodeURIComponent(file)}`, MARKUP, "section"],
    ]) {
      await visit(`/ui/${path}`);
      await page.locator(selector, { hasText: text }).first().waitFor();
      expect(await page.locator("img, b, a[href^=javascript]").count(), path).to.equal(0);
    }
    expect(tab.complaints).to.eql([]);
    const injected = await page.evaluate((markup) => {
      try {
        return (document.body.innerHTML = markup);
      } catch ({ name }) {
        return name;
      }
    }, MARKUP);
    expect(injected).to.equal("TypeError");
    await until("the browser to say so", () => tab.complaints.splice(0).join().includes("TrustedHTML"));
  });
});

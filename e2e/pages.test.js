// How agents serve the web pages. e2e/system/ui drives them in a browser.
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "./support/cluster.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { until } from "./support/waiting.js";

describe("an agent's web pages", () => {
  const cluster = new Cluster();
  before(() => cluster.start({ clients: 0 }));
  after(() => cluster.stop());
  const get = (path, agent = cluster.server) => agent.fetch(path, { redirect: "manual" });

  it("are one page at every path, under a strict policy, with assets that can be kept", async () => {
    for (const path of ["/", "/ui", "/ui?ott=1"])
      expect((await get(path)).headers.get("location")).to.match(/^\/ui\/(\?ott=1)?$/);
    const page = await get("/ui/jobs/web@default");
    expect(page.headers.get("content-security-policy")).to.equal(
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
        "form-action 'none'; frame-ancestors 'none'; base-uri 'none'; require-trusted-types-for 'script'",
    );
    const assets = (await page.text()).match(/(?<=(?:src|href)=")[^"]+/g);
    expect(assets).to.have.length(3);
    for (const asset of assets)
      expect((await get(asset)).headers.get("cache-control"), asset).to.include("immutable");
  });

  it("serve no other file", async () => {
    for (const name of [
      "..%2Fcli.js",
      "%2e%2e%5ccli.js",
      "gone.js",
      "a/b.js",
      `${"a".repeat(300)}.js`,
      "index.html",
    ])
      expect((await get(`/ui/assets/${name}`)).status, name).to.equal(404);
    expect((await cluster.server.fetch("/ui/", { method: "PUT" })).status).to.equal(405);
  });

  it("take a policy of the operator's, and can be turned off", async () => {
    const policy = `ui {\ncontent_security_policy { frame_ancestors = ["https://ops.example.com"] }\n}`;
    const framed = await cluster.addServer({ config: policy });
    expect((await get("/ui/", framed)).headers.get("content-security-policy")).to.include(
      "form-action 'none'; frame-ancestors https://ops.example.com;",
    );
    const off = await get("/ui/", await cluster.addServer({ config: "ui { enabled = false }" }));
    expect([off.status, await off.text()]).to.eql([
      404,
      "The web pages are turned off on this agent, in its ui block.",
    ]);
  });

  it("are opened by drover ui, at the page of what it names", async () => {
    await cluster.register(shellJob("a/b&c", IDLE));
    const [BROWSER, opened] = ["browser", "opened"].map((name) => join(cluster.root, name));
    writeFileSync(BROWSER, `#!/bin/sh\necho "$1" >'${opened}.new' && mv '${opened}.new' '${opened}'`);
    chmodSync(BROWSER, 0o755);
    await cluster.server.drover(["ui", "a/"], { env: { BROWSER } });
    await until("the browser", () => existsSync(opened));
    expect(readFileSync(opened, "utf8")).to.equal(`${cluster.server.url}/ui/jobs/a%2Fb%26c@default\n`);
    const { stdout } = await cluster.server.drover(["ui"], { env: { BROWSER: "/nonexistent" } });
    expect(stdout).to.equal(`No browser could be started. Open ${cluster.server.url}/ui/\n`);
  });
});

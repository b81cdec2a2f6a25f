import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { CHECKOUT, freePortRange, NpmStart } from "../support/npm-start.js";
import { INSTALL_TIMEOUT_MS, OUTSIDE, succeed, Workbench } from "./workbench.js";

describe("a fresh clone", function () {
  this.timeout(INSTALL_TIMEOUT_MS);
  const bench = new Workbench();
  let clone;

  before(async () => {
    await bench.open();
    clone = await bench.clone();
  });
  after(() => bench.close());

  /** The steps that setting up takes. */
  const setUp = async () =>
    (await succeed(clone, "node", "scripts/set-up.js")).stderr.match(/(?<=^==> )\w+/gm);

  it("installs, builds and runs the example with npm start, and changes no tracked file", async () => {
    const start = new NpmStart(await freePortRange(), { cwd: clone, env: OUTSIDE });
    try {
      const { url } = await start.welcome(INSTALL_TIMEOUT_MS);
      expect(await (await fetch(url)).text()).to.match(/^Hello from/);
    } finally {
      await start.signalGroup();
    }
    expect((await succeed(clone, "git", "status", "--porcelain")).stdout).to.equal("");
  });

  it("installs and builds again only when something is missing or stale", async () => {
    await setUp();
    expect(await setUp()).to.equal(null);

    const [source, compiled] = ["src/extra.ts", "lib/extra.js"].map((path) =>
      join(clone, "packages/base", path),
    );
    writeFileSync(source, "export {};\n");
    expect(await setUp()).to.eql(["Building"]);
    expect(existsSync(compiled)).to.equal(true);
    rmSync(source);
    expect(await setUp()).to.eql(["Building"]);
    expect(existsSync(compiled)).to.equal(false);

    rmSync(join(clone, "dist/cli.js"));
    expect(await setUp()).to.eql(["Building"]);
    rmSync(join(clone, "node_modules/pino"), { recursive: true });
    expect(await setUp()).to.eql(["Installing", "Building"]);
  });

  it("has a lock file that is tied to no registry", () => {
    const { packages } = JSON.parse(readFileSync(join(CHECKOUT, "package-lock.json"), "utf8"));
    expect(Object.values(packages).filter(({ resolved, link }) => resolved && !link)).to.eql([]);
  });
});

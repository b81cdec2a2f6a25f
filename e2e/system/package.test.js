import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { launchProgram } from "../support/drover.js";
import { CHECKOUT } from "../support/npm-start.js";
import { freePorts } from "../support/ports.js";
import { until } from "../support/waiting.js";
import { INSTALL_TIMEOUT_MS, OUTSIDE, succeed, Workbench } from "./workbench.js";

const CONSUMER = `
import { connect, defineJob, DroverError, type JobSpec, type JobStub, startDevCluster } from "drover";

const drover = connect();
export const spec: JobSpec = { ID: "web", TaskGroups: [{ Name: "app", Count: 2 }] };

export async function firstName(): Promise<string | undefined> {
  const jobs: JobStub[] = await drover.jobs.list({ prefix: "w" });
  // @ts-expect-error A job's ID is needed.
  await drover.jobs.read({});
  // @ts-expect-error A count is a number.
  const count: string = (await drover.jobs.read({ id: "web" })).TaskGroups[0].Count;
  return jobs[0]?.Name ?? count;
}

export const isMissing = (error: unknown) => error instanceof DroverError && error.code === "not-found";

const task = { Name: "main", Driver: "raw_exec", Config: { command: "echo", args: ["typed"] } } as const;
export const others = () => [
  // @ts-expect-error A driver's settings have types.
  defineJob({ ID: "a", TaskGroups: [{ Name: "app", Tasks: [{ Name: "t", Driver: "docker", Config: { imgae: "x" } }] }] }),
  defineJob<{ podman: { image: string } }>({ ID: "a", TaskGroups: [{ Name: "app", Tasks: [{ Name: "t", Driver: "podman", Config: { image: "x" } }] }] }),
];

const cluster = await startDevCluster();
await cluster.drover.jobs.register({ Job: defineJob({ ID: "greet", Type: "batch", TaskGroups: [{ Name: "app", Tasks: [task] }] }) });
for await (const [allocation] of cluster.drover.jobs.allocations.watch({ id: "greet" })) {
  if (allocation?.ClientStatus !== "complete") continue;
  for await (const bytes of cluster.drover.files.logs({ id: allocation.ID, task: "main", type: "stdout" }))
    console.log(new TextDecoder().decode(bytes).trim());
  break;
}
for await (const { ID } of cluster.drover.jobs.list.all()) console.log(ID);
await cluster.stop();
`;

describe("the package", function () {
  this.timeout(INSTALL_TIMEOUT_MS);
  const bench = new Workbench();
  let version, tarball, contents;

  before(async () => {
    await bench.open();
    const clone = await bench.clone();
    await succeed(clone, "npm", "ci");
    version = (await succeed(clone, join(clone, "bin/drover.cjs"), "version")).stdout;
    const packed = await succeed(clone, "npm", "pack", "--json", `--pack-destination=${bench.root}`);
    const [{ filename, files }] = JSON.parse(packed.stdout);
    tarball = bench.path(filename);
    contents = files.map(({ path }) => path);
    rmSync(clone, { recursive: true });
  });
  after(() => bench.close());

  async function installGlobally(name, source) {
    const prefix = bench.path(name);
    await succeed(bench.root, "npm", "install", "-g", `--prefix=${prefix}`, source);
    return prefix;
  }

  async function expectToRunTheExample(prefix) {
    const bin = join(prefix, "bin/drover");
    const ports = await freePorts();
    const api = `http://127.0.0.1:${ports.http}`;
    writeFileSync(join(prefix, "ports.json"), JSON.stringify({ ports }));
    const agent = launchProgram(bin, ["agent", "-dev", "-config=ports.json"], { cwd: prefix, env: OUTSIDE });
    try {
      const drover = (noun, verb, ...args) => succeed(prefix, bin, noun, verb, `-address=${api}`, ...args);
      await until("its node", async () => (await drover("node", "status")).stdout.includes("ready"));
      // A regular expression loads one more library.
      const example = readFileSync(join(prefix, "lib/node_modules/drover/examples/hello.nomad.hcl"), "utf8");
      writeFileSync(
        join(prefix, "hello.hcl"),
        `${example}\nlocals { h = regex_replace("hello", "l+", "") }\n`,
      );
      await drover("job", "run", "hello.hcl");
      const logs = async () => (await drover("alloc", "logs", "-job", "hello")).stdout;
      const [url] = await until("its URL", async () => /http:\S+/.exec(await logs()));
      expect(await (await fetch(url)).text()).to.match(/^Hello from hello\.web\[0\]/);
    } finally {
      agent.child.kill("SIGINT");
      await agent.exited;
    }
    expect(await agent.exited).to.include({ code: 0, stderr: "" });
  }

  it("has an executable that works right after npm ci", () => {
    expect(version).to.match(/^drover v\d/);
  });

  it("holds the product, its examples and its licences, and no source or tool", () => {
    const top = new Set(contents.map((path) => path.split("/")[0]));
    top.delete("README.md");
    expect(top).to.have.keys("LICENSE", "bin", "dist", "examples", "node_modules", "package.json", "proto");
    expect(contents).to.include("dist/THIRD-PARTY-LICENSES.txt");
    expect(contents.filter((path) => /^dist\/.*test|^node_modules\/(@drover|zod|esbuild)/.test(path))).to.eql(
      [],
    );
    const licences = readFileSync(join(CHECKOUT, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
    expect(licences).to.match(/## zod [\d.]+\n\nMIT License\n\nCopyright/);
  });

  it("runs the example once installed globally from a tarball", async () => {
    await expectToRunTheExample(await installGlobally("from-tarball", tarball));
  });

  it("runs the example once installed globally from git", async () => {
    await expectToRunTheExample(
      await installGlobally("from-git", `git+${pathToFileURL(bench.repository).href}`),
    );
  });

  describe("as a dependency", () => {
    let project;
    const evaluate = async (source) =>
      (await succeed(project, "node", "--input-type=module", "--eval", source)).stdout;

    before(async () => {
      project = bench.path("consumer");
      mkdirSync(project);
      writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module" }));
      await succeed(project, "npm", "install", tarball);
    });

    it("exports the SDK, and nothing else", async () => {
      const output = await evaluate(`
        import * as sdk from "drover";
        console.log(Object.keys(sdk).join(), sdk.connect({ namespace: "a" }).namespace);
        await import("drover/dist/cli.js").catch(({ code }) => console.log(code));`);
      expect(output).to.equal(
        "DroverError,ResponseError,connect,defineJob,startDevCluster a\nERR_PACKAGE_PATH_NOT_EXPORTED\n",
      );
    });

    it("has types that accept right calls and refuse wrong ones, for a program that starts a cluster and runs a job", async () => {
      const compilerOptions = {
        module: "nodenext",
        strict: true,
        skipLibCheck: false,
        types: [],
      };
      writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["main.ts"] }));
      writeFileSync(join(project, "main.ts"), CONSUMER);
      const tsc = join(CHECKOUT, "node_modules/.bin/tsc");
      expect(await launchProgram(tsc, [], { cwd: project }).exited).to.include({ code: 0, stdout: "" });
      expect((await succeed(project, "node", "main.js")).stdout).to.equal("typed\ngreet\n");
    });
  });
});

import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { silentLogger, systemClock, systemRandom } from "@drover/base";
import { expect } from "chai";
import { scratchAllocation } from "../testing/scratch.js";
import { socketAddress, TaskSockets } from "./sockets.js";

describe("a task's API socket", () => {
  let root, folder, sockets, warnings;
  beforeEach(async () => {
    ({ root, folder } = await scratchAllocation());
    warnings = [];
    const log = { ...silentLogger, warn: ({ problem }) => warnings.push(problem) };
    sockets = new TaskSockets({ clock: systemClock, random: systemRandom, log }, (connection, others) =>
      connection.write(String(others)),
    );
  });
  afterEach(() => {
    sockets.closeAll();
    rmSync(root, { recursive: true });
  });

  /** By a short way, as a task would from its own folder. */
  async function dial({ secrets }) {
    const way = join(root, "way");
    rmSync(way, { force: true });
    symlinkSync(secrets, way);
    const connection = connect(join(way, "api.sock"));
    await once(connection, "readable");
    return connection;
  }

  it("is there for any user however long its path, and goes with its connections", async () => {
    const name = "t".repeat(process.platform === "linux" ? 150 : 1);
    await folder.createTask(name);
    const paths = folder.pathsOf(name);
    await sockets.open(paths);
    expect(readdirSync(paths.secrets)).to.eql(["api.sock"]);
    expect(lstatSync(join(paths.secrets, "api.sock")).mode & 0o777).to.equal(0o666);
    const connections = [await dial(paths), await dial(paths)];
    sockets.close(paths);
    expect(await Promise.all(connections.map(text))).to.eql(["0", "1"]);
    expect(await dial(paths).catch(({ code }) => code)).to.equal("ECONNREFUSED");
  });

  it("leaves another task's alone when it closes, and no descriptor open", async () => {
    await folder.createTask("u");
    const [t, u] = [folder.pathsOf("t"), folder.pathsOf("u")];
    const descriptors = () => readdirSync("/dev/fd").length;
    await sockets.open(t);
    const before = descriptors();
    for (let i = 0; i < 20; i++) await sockets.open(u);
    expect(descriptors()).to.be.at.most(before + 1);
    sockets.close(u);
    (await dial(t)).destroy();
    expect([descriptors() <= before + 1, warnings]).to.eql([true, []]);
  });

  it("goes through no link", async () => {
    const paths = folder.pathsOf("t");
    symlinkSync(join(root, "outside"), join(paths.secrets, "api.sock"));
    await sockets.open(paths);
    expect([existsSync(join(root, "outside")), warnings]).to.eql([false, []]);
    rmSync(paths.secrets, { recursive: true });
    symlinkSync(root, paths.secrets);
    await sockets.open(paths);
    expect([readdirSync(root), warnings]).to.eql([["alloc"], ["Its folder is gone."]]);
  });

  it("is named by a path that can be dialled", () => {
    expect(socketAddress("/secrets")).to.equal("unix:///secrets/api.sock");
    expect(socketAddress(`/${"x".repeat(100)}/secrets`)).to.equal("unix:///proc/self/cwd/secrets/api.sock");
  });
});

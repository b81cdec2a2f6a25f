import { existsSync } from "node:fs";
import { join } from "node:path";
import { verifyFile } from "@drover/archive";
import { FEATURE_LEVEL } from "@drover/base";
import { expect } from "chai";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { Fleet } from "../fleet.js";
import { RemoteSystem } from "../remote-system.js";
import { Load } from "./load.js";

const { OLD_BUILD, NEW_BUILD } = process.env;

/** For each feature level after the first, the name of something that needs it, and a job that has that. */
const FEATURES = {
  2: {
    name: "secret",
    job: shellJob("novelty", 'test "$WORD" = hush', {
      type: "batch",
      task: {
        Secrets: [{ Name: "s", Provider: "nomad", Path: "novelty" }],
        Env: { WORD: "${secret.s.word}" },
      },
    }),
  },
  3: {
    name: "depends_on",
    job: { ...shellJob("novelty", "true", { type: "batch" }), DependsOn: [{ Job: "forerunner" }] },
    /** It lets the job go on. */
    afterwards: async (fleet) => {
      const { Status, StatusDescription } = await fleet.get("/v1/job/novelty");
      expect([Status, StatusDescription]).to.eql(["pending", 'Waiting: job "forerunner" does not exist']);
      await fleet.submit(shellJob("forerunner", "true", { type: "batch" }));
    },
  },
};

const quoted = (words) => words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");

/** Three servers and two clients on the old build, under load. */
function oldCluster() {
  const [fleet, remote] = [new Fleet(), new RemoteSystem()];
  const scene = { fleet };
  before(async () => {
    await fleet.boot({ servers: 3, clients: 2 });
    await remote.start(fleet);
    // So that servers of both builds write snapshots, and read each other's.
    fleet.configure(
      "server/snapshots.hcl",
      "server {\nraft_snapshot_threshold = 100\nraft_trailing_logs = 10\n}",
    );
    await fleet.provision(OLD_BUILD);
    scene.oldLevel = await levelOf(fleet);
    scene.load = new Load(fleet, remote);
    await scene.load.start();
  });
  after(async () => {
    await scene.load?.stop();
    await remote.stop();
    await fleet.stop();
  });
  afterEach(function () {
    if (this.currentTest.state !== "failed") return;
    for (const { name, output } of fleet.members) console.log(`--- ${name}\n${output.slice(-2000)}`);
  });
  return scene;
}

async function levelOf({ server }) {
  // A read has it catch up first.
  await server.get("/v1/jobs");
  return Number((await server.get("/v1/agent/self")).stats.nomad.feature_level);
}

/** As an operator would by hand. */
async function bring(fleet, server, build) {
  await server.provision(build);
  await until(`${server.name} to catch up`, async () => {
    await server.get("/v1/jobs");
    return (await fleet.get("/v1/operator/autopilot/health")).FailureTolerance === 1;
  });
}

async function appoint(fleet, server) {
  await fleet.cli(`operator raft transfer-leadership -peer-address=${server.host.address}:4647`);
}

describe("an upgrade of three servers and two clients, under load", function () {
  this.timeout(180_000);
  const scene = oldCluster();
  const { fleet } = scene;
  const isNewLevel = () => scene.oldLevel < FEATURE_LEVEL;
  const snapshot = join(fleet.root, "before.snap");
  let canary;
  const upgradeCommand = () => {
    const ways = fleet.servers.map(
      (server) =>
        `${server.name}) ${quoted([...server.host.launcher, ...server.provisioning(NEW_BUILD)])} ;;`,
    );
    return `case $DROVER_SERVER_NAME in ${ways.join(" ")} esac`;
  };

  it("begins with one follower, which serves among the old and can lead them", async () => {
    const leader = await fleet.leader();
    canary = fleet.servers.find((server) => server !== leader);
    await bring(fleet, canary, NEW_BUILD);
    await appoint(fleet, canary);
    expect((await canary.exits(0, `operator upgrade status ${leader.name}`)).stdout).to.include(
      "is safe to stop",
    );
  });

  it("refuses by name what needs the new level, if there is one, and names the servers that are behind", async () => {
    const { name, job } = FEATURES[FEATURE_LEVEL];
    await canary.api("PUT", "/v1/var/novelty", { Items: { word: "hush" } });
    const { stderr } = await canary.exits(isNewLevel() ? 1 : 0, "job run -detach -", { Job: job });
    if (!isNewLevel()) return;
    expect(stderr).to.include(`"${name}" needs feature level ${FEATURE_LEVEL}`).and.not.include(canary.name);
    for (const server of fleet.servers) if (server !== canary) expect(stderr).to.include(server.name);
  });

  it("stops at a command that restarts nothing", async () => {
    const flags = ["-settle=0s", `-snapshot=${snapshot}.idle`, "-exec=true"];
    const { code, stderr } = await canary.drover(["operator", "upgrade", "run", ...flags]);
    expect([code, stderr.includes("was not seen to restart")], stderr).to.eql([1, true]);
  });

  it("stops at a command that fails, and says how to go on", async () => {
    const flags = [
      "-settle=0s",
      `-snapshot=${snapshot}.tried`,
      `-exec=test ! -e ${snapshot}.mark && touch ${snapshot}.mark && ${upgradeCommand()}`,
    ];
    const { code, stderr } = await canary.drover(["operator", "upgrade", "run", ...flags]);
    const [first, second] = fleet.servers.filter((server) => server !== canary);
    expect(code).to.equal(1);
    expect(stderr)
      .to.include(`The command ended with 1 for ${second.name}`)
      .and.include(`with -skip=${first.name} and another -snapshot.`);
  });

  it("takes the servers in turn by operator upgrade run: a snapshot first, and the leader last", async () => {
    const { code, stdout, stderr } = await canary.drover([
      ..."operator upgrade run -settle=1s -hold".split(" "),
      `-snapshot=${snapshot}`,
      `-exec=test -s ${snapshot} && ${upgradeCommand()}`,
    ]);
    expect(code, stdout + stderr).to.equal(0);
    const turns = Array.from(
      stdout.matchAll(/==> (Upgrading|Handing leadership from) (\w+)/g),
      ([, , name]) => name,
    );
    const followers = fleet.servers.filter((server) => server !== canary).map(({ name }) => name);
    expect(turns).to.eql([...followers, canary.name, canary.name]);
    expect(existsSync(snapshot) && (await verifyFile(snapshot)).Drover.Level).to.equal(scene.oldLevel);
  });

  it("raises the level when it is finalized", async () => {
    expect(await fleet.get("/v1/operator/upgrade")).to.include({ Level: scene.oldLevel, IsHeld: true });
    await fleet.cli("operator upgrade finalize");
    expect(await levelOf(fleet)).to.equal(FEATURE_LEVEL);
  });

  it("takes the clients in turn, while the deployment rolls on, and then runs what needs the new level", async () => {
    const { job, afterwards } = FEATURES[FEATURE_LEVEL];
    await fleet.submit(job);
    await afterwards?.(fleet);
    await scene.load.moveTo(canary);
    await scene.load.promote();
    for (const client of fleet.clients) await client.provision(NEW_BUILD);
    await fleet.allocations("novelty", { status: "complete" });
    expect((await fleet.get("/v1/operator/upgrade")).Next).to.match(/^Nothing/);
  });

  it("has failed no request, lost no write and restarted no task", () => scene.load.verify());

  it("leaves no way back once the level has risen, and says so", async () => {
    if (!isNewLevel()) return expect(await levelOf(fleet)).to.equal(scene.oldLevel);
    await canary.provision(OLD_BUILD).catch(() => {});
    await until("it to stop", () => !canary.isRunning);
    expect(canary.output).to.include(`needs feature level ${FEATURE_LEVEL}`);
    return bring(fleet, canary, NEW_BUILD);
  });
});

describe("an upgrade that goes back half way", function () {
  this.timeout(180_000);
  const scene = oldCluster();
  const { fleet } = scene;
  const ahead = () => fleet.servers.slice(0, 2);

  it("has two new servers lead an old one, and send it their snapshot", async () => {
    for (const server of ahead()) await bring(fleet, server, NEW_BUILD);
    const [first, , old] = fleet.servers;
    await appoint(fleet, first);
    await old.stop();
    const snapshotIndex = async () =>
      Number((await first.get("/v1/agent/self")).stats.raft.last_snapshot_index);
    const left = Number((await first.get("/v1/agent/self")).stats.raft.last_log_index);
    await until("the log to be trimmed", async () => (await snapshotIndex()) > left + 20);
    await bring(fleet, old, OLD_BUILD);
  });

  it("brings them back to the old build, which reads all that they wrote", async () => {
    await scene.load.promote();
    for (const server of ahead()) await bring(fleet, server, OLD_BUILD);
    expect(await levelOf(fleet)).to.equal(scene.oldLevel);
  });

  it("has failed no request, lost no write and restarted no task", () => scene.load.verify());
});

// npm run keep-data-folder -- [--commit REF]: has that build, or the working tree's, write a data folder, and keeps it
// here under the versions of its formats. Every later build must open it. Its keys guard nothing.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { BUILD_FLAGS, fetchBuild, prepareHosts } from "../hosts/builds.js";
import { Fleet } from "../hosts/fleet.js";
import { DATA_DIR } from "../hosts/host.js";
import { shellJob } from "../support/jobs.js";
import { until } from "../support/waiting.js";
import { runSealed } from "../system/sealed.js";

if (process.env.BUILD && existsSync("/run/sealed")) await record();
else {
  const { values } = parseArgs({ options: BUILD_FLAGS });
  await prepareHosts();
  process.exitCode = runSealed([process.execPath, fileURLToPath(import.meta.url)], {
    BUILD: fetchBuild(values),
  });
}

async function record() {
  const fleet = new Fleet();
  await fleet.boot({ servers: 1, clients: 0 });
  fleet.configure(
    "server/both.hcl",
    `server { raft_snapshot_threshold = 10 }
     client {\nenabled = true\ncpu_total_compute = 1000\n}
     plugin "raw_exec" {\nconfig { enabled = true }\n}`,
  );
  const [agent] = fleet.servers;
  await agent.provision(process.env.BUILD);
  await fleet.leader();
  await fleet.submit(shellJob("once", "echo ran", { type: "batch" }));
  await fleet.allocations("once", { status: "complete" });
  await fleet.cli("node meta apply colour=teal");
  await fleet.cli("namespace apply kept");
  const stats = async () => (await agent.get("/v1/agent/self")).stats;
  // One variable is in the snapshot, and one only in the log.
  await until("a snapshot", async () => {
    await fleet.cli("var put -force -namespace=kept early word=first");
    return (await stats()).raft.last_snapshot_index > 0;
  });
  await fleet.cli("var put -namespace=kept late word=last");
  const file = fileURLToPath(new URL(`level-${(await stats()).nomad.feature_level}.tar.gz`, import.meta.url));
  await agent.stop();
  await agent.host.run(
    "tar",
    "-C",
    DATA_DIR,
    "--exclude=LOG*",
    "-czf",
    file,
    "server",
    "client/store",
    "alloc",
  );
  await fleet.stop();
  console.log(`Wrote ${file}`);
}

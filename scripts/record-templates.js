// Asks real Nomad what the templates in packages/template/src/recorded/*.txt give, and writes that beside them.
//
//   node scripts/record-templates.js KIT [--again] FILE...
//
// KIT is the comparison kit's folder, and it needs root. Only rows without a result are run, unless --again is given.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { outcomeOf, readRow, writeRow } from "../packages/template/lib/testing/rows.js";

const AT_ONCE = 12;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { again: { type: "boolean" } },
});
const [kit, ...files] = positionals;
const fromKit = (name) => import(pathToFileURL(resolve(kit, "lib", `${name}.mjs`)));
const [{ isolate }, { Cluster, until }, { peer }] = await Promise.all(
  ["isolate", "cluster", "programs"].map(fromKit),
);
const contents = JSON.parse(
  readFileSync(new URL("../packages/template/src/recorded/cluster.json", import.meta.url), "utf8"),
);

const [bin, consulBin] = [peer(), peer("consul")];
isolate();
const consul = await startConsul();
const clientHcl = () => `client { template { function_denylist = ["plugin", "writeToFile"] } }`;
const cluster = await Cluster.start({ bin, servers: 1, clientHcl });
await fillNomad();
let jobs = 0;
for (const file of files) await record(file);
await cluster.stop();
consul.kill();

async function startConsul() {
  const flags = ["agent", "-dev", "-node=node1", "-bind=127.0.0.1", "-hcl=disable_update_check=true"];
  const child = spawn(consulBin, flags, { stdio: "ignore" });
  const put = (path, body) =>
    until(path, async () => (await fetch(`http://127.0.0.1:8500/v1/${path}`, { method: "PUT", body })).ok);
  for (const [key, value] of Object.entries(contents.keys)) await put(`kv/${key}`, value);
  for (const { ServiceName: Name, Health: Status, ...rest } of contents.services) {
    const service = { ID: `${Name}-${rest.Port}`, Name, Check: { TTL: "24h", Status }, ...rest };
    await put("agent/service/register", JSON.stringify(service));
  }
  return child;
}

async function fillNomad() {
  await cluster.api("PUT", "/v1/namespace/prod", { Name: "prod" });
  for (const variable of contents.variables)
    await cluster.api("PUT", `/v1/var/${variable.Path}?namespace=${variable.Namespace}`, variable);
  // Instances are listed in order of their IDs, which here differ only in the port.
  const Services = contents.services.map(({ ServiceName, Address, Port, Tags }) => ({
    Name: ServiceName,
    Provider: "nomad",
    PortLabel: `p${Port}`,
    Address,
    Tags,
  }));
  const ReservedPorts = contents.services.map(({ Port }) => ({ Label: `p${Port}`, Value: Port }));
  const Tasks = [{ Name: "t", Driver: "raw_exec", Config: { command: "sleep", args: ["86400"] } }];
  const TaskGroups = [{ Name: "g", Networks: [{ ReservedPorts }], Services, Tasks }];
  await cluster.api("PUT", "/v1/jobs", { Job: { ID: "shop", TaskGroups } });
  await until("the services", async () => (await cluster.api("GET", "/v1/service/web")).length > 0);
}

async function record(file) {
  const lines = readFileSync(file, "utf8").split("\n");
  const pending = [...lines.keys()].filter((index) => {
    const row = readRow(lines[index]);
    return row && (values.again || row.outcome === undefined);
  });
  const work = async () => {
    while (pending.length > 0) {
      const index = pending.shift();
      const row = readRow(lines[index]);
      const { outcome, reason = "" } = await run(row);
      lines[index] = writeRow(lines[index], outcome);
      console.log(`${lines[index]} ${reason}`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  writeFileSync(file, lines.join("\n"));
}

async function run({ source, strict, delimiters }) {
  const ID = `row-${jobs++}`;
  const template = {
    EmbeddedTmpl: source,
    DestPath: "local/out",
    ErrMissingKey: strict,
    LeftDelim: delimiters?.left,
    RightDelim: delimiters?.right,
  };
  const task = {
    Name: "t",
    Driver: "raw_exec",
    // Templates are rendered before the driver reads this, and its refusal is quicker than running anything.
    Config: { unknown: true },
    Env: contents.env,
    LogConfig: { Disabled: true },
    Resources: { CPU: 1, MemoryMB: 10 },
    Templates: [template],
  };
  const never = { Attempts: 0, Unlimited: false };
  const group = { Name: "g", RestartPolicy: { Attempts: 0 }, ReschedulePolicy: never, Tasks: [task] };
  await cluster.api("PUT", "/v1/jobs", { Job: { ID, Type: "batch", TaskGroups: [group] } });
  const result = await until(source, () => resultOf(ID), { timeoutMs: 120_000, everyMs: 200 });
  await cluster.api("DELETE", `/v1/job/${ID}?purge=true`);
  return result;
}

async function resultOf(job) {
  const [{ ID, TaskStates }] = await cluster.api("GET", `/v1/job/${job}/allocations`);
  const messages = TaskStates.t.Events.map((event) => event.DisplayMessage);
  const failure = messages.find((message) => /^Template failed|^template:/.test(message));
  if (failure) return { outcome: "error", reason: failure.replace(/^.*?template: :|^.*?execute: /s, "") };
  if (TaskStates.t.State === "dead") {
    const response = await fetch(`${cluster.clients[0].url}/v1/client/fs/cat/${ID}?path=t/local/out`);
    if (response.ok) return { outcome: outcomeOf(new Uint8Array(await response.arrayBuffer())) };
    return { outcome: "error", reason: messages.join("; ") };
  }
  const missing = messages.find((message) => message.startsWith("Missing: "));
  return missing && { outcome: missing.replace("Missing:", "waits for") };
}

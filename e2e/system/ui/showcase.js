// A cluster with something of every kind in it, for looking at every page.
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { operatorOf, pluginJob, userJob, volumeFile } from "../workloads/support/csi.js";

const SERVE = `require("http").createServer((request, response) => {
  console.log(new Date().toISOString(), request.method, request.url, 200);
  response.end("ok");
}).listen(process.env.NOMAD_PORT_http); setTimeout(process.exit, 600000);`;
const MODE = "multi-node-multi-writer";
export const LONG_TAG = `traefik.http.routers.shop.rule=${"Host(`shop.example.com`)||".repeat(12)}`;

const sized = (CPU, MemoryMB) => ({ Resources: { CPU, MemoryMB } });

function shop(release) {
  const Checks = [{ Name: "alive", Type: "http", Path: "/health", Interval: 1e9, Timeout: 1e9 }];
  const job = shellJob("shop", "", {
    count: 3,
    group: {
      Networks: [{ DynamicPorts: [{ Label: "http" }] }],
      Services: [{ Name: "shop", Provider: "nomad", PortLabel: "http", Tags: ["public", LONG_TAG], Checks }],
      Update: { Canary: 1, MinHealthyTime: 1e6 },
    },
    task: {
      Config: { command: process.execPath, args: ["-e", SERVE] },
      Env: { RELEASE: release },
      ...sized(800, 1024),
    },
  });
  const UI = {
    Description: "The storefront.",
    Links: [{ Label: "Runbook", URL: "https://example.com/runbook" }],
  };
  return { ...job, UI, Meta: { team: "checkout" } };
}

/** Gives the paths of its pages, by name. */
export async function showcase(cluster) {
  const { server } = cluster;
  const { cli } = operatorOf(cluster);
  const store = join(cluster.root, "store");
  mkdirSync(join(store, "share"), { recursive: true });
  chmodSync(join(store, "share"), 0o777);
  await server.api("PUT", "/v1/namespace", { Name: "data" });
  await server.api("PUT", "/v1/var/nomad/jobs/shop", {
    Items: { api_key: "secret", database: "postgres://db/shop" },
  });
  const crashing = {
    RestartPolicy: { Attempts: 0, Mode: "fail" },
    ReschedulePolicy: { Attempts: 0, Unlimited: false },
  };
  for (const job of [
    pluginJob("csi-files", { ID: "files", Type: "node" }, ["--style", "shared", "--store", store]),
    shop("1.4.0"),
    shellJob("queue-workers", IDLE, { count: 9, task: sized(1200, 700) }),
    shellJob("mailer", "echo cannot reach smtp >&2; exit 1", { group: crashing }),
    shellJob("analytics", IDLE, { count: 2, task: sized(500, 16_000) }),
    shellJob("patch", "true", { type: "sysbatch" }),
    { ...shellJob("nightly", "true", { type: "batch" }), Periodic: { Specs: ["0 3 1 1 *"] } },
    { ...shellJob("resize", "true", { type: "batch" }), ParameterizedJob: { MetaRequired: ["image"] } },
  ])
    await cluster.register(job);
  await server.api("PUT", "/v1/job/nightly/periodic/force");
  await until(
    "the plugin",
    async () => (await cluster.get("/v1/plugin/csi/files")).NodesHealthy === cluster.clients.length,
  );
  await cli("volume register -namespace=data -", {
    input: volumeFile("pages[0]", "files", 'external_id = "share"', MODE),
  });
  const wiki = userJob("wiki", "pages", IDLE, {
    type: "service",
    volume: { AccessMode: MODE, PerAlloc: true },
  });
  await cluster.register({ ...wiki, Namespace: "data" });
  const { Volume } = await server.api("PUT", "/v1/volume/host/create", {
    Volume: { Name: "cache", PluginID: "mkdir" },
  });

  const latest = () => cluster.get("/v1/job/shop/deployment");
  await until("the shop", async () => (await latest()).Status === "successful");
  const [{ ID: allocation, NodeID }] = await cluster.allocations("shop", "running", 3);
  await cluster.register(shop("1.5.0"));
  await until(
    "its canary",
    async () => (await latest()).JobVersion === 1 && (await latest()).TaskGroups.app.HealthyAllocs === 1,
  );
  const user = await until("the wiki", async () =>
    (await cluster.get("/v1/job/wiki/allocations?namespace=data")).find(
      (one) => one.ClientStatus === "running",
    ),
  );
  const [blocked] = await cluster.get("/v1/evaluations?status=blocked&job=analytics");

  const tabs = (name, path, ...more) => [
    [name, path],
    ...more.map((tab) => [`${name}-${tab}`, `${path}?tab=${tab}`]),
  ];
  const lists = [
    "jobs",
    "deployments",
    "allocations",
    "evaluations",
    "services",
    "storage",
    "variables",
    "clients",
    "servers",
  ];
  return Object.fromEntries(
    [
      ["overview", ""],
      ...lists.map((name) => [name, name]),
      ...tabs("job", "jobs/shop@default", "versions", "deployments", "evaluations", "services", "definition"),
      ...["analytics", "patch", "nightly", "resize"].map((id) => [`job-${id}`, `jobs/${id}@default`]),
      ["job-why", "jobs/analytics@default?tab=why"],
      ...tabs("capacity", "capacity", "rebalance"),
      ["editor", "jobs/run"],
      ["deployment", `deployments/${(await latest()).ID}`],
      ["evaluation", `evaluations?currentEval=${blocked.ID}`],
      ...tabs("allocation", `allocations/${allocation}`, "files"),
      ...tabs("task", `allocations/${allocation}/main`, "logs", "terminal"),
      ["task-with-volume", `allocations/${user.ID}/main`],
      ...tabs("client", `clients/${NodeID}`, "events", "attributes"),
      ["service", "services/shop@default"],
      ["csi-volume", "storage/volumes/csi/pages%5B0%5D@data"],
      ["host-volume", `storage/volumes/host/${Volume.ID}@default`],
      ["variable", "variables/var/nomad/jobs/shop@default"],
      ["new-variable", "variables/new"],
      ["token", "settings/tokens"],
      ["nowhere", "nowhere"],
    ].map(([name, path]) => [name, `/ui/${path}`]),
  );
}

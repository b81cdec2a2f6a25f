// The same work for Nomad and for drover, done with Nomad's CLI, so that every read has something to show.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/waiting.js";
import { pluginJob, volumeFile } from "../workloads/support/csi.js";

const task = (script, more = "") => `
    task "main" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "${script}"]
      }
      resources {
        cpu    = 10
        memory = 32
      }
      ${more}
    }`;

const web = (version) => `job "web" {
  meta { version = "${version}" }
  ui {
    description = "The shop"
    link {
      label = "Runbook"
      url   = "https://example.com"
    }
  }
  constraint {
    attribute = "\${attr.kernel.name}"
    value     = "linux"
  }
  affinity {
    attribute = "\${node.datacenter}"
    value     = "dc1"
  }
  spread {
    attribute = "\${node.datacenter}"
    target "dc1" { percent = 100 }
  }
  group "app" {
    update {
      min_healthy_time = "10ms"
      health_check     = "task_states"
    }
    scaling { max = 3 }
    disconnect { lost_after = "1h" }
    network {
      port "http" {}
    }
    volume "files" {
      type   = "host"
      source = "files"
    }
    service {
      name     = "web"
      port     = "http"
      provider = "nomad"
      check {
        type     = "tcp"
        interval = "1s"
        timeout  = "1s"
      }
    }
    ${task(
      "exec sleep 600",
      `action "hello" { command = "true" }
      identity { env = true }
      template {
        destination = "local/note"
        data        = "hello"
      }`,
    )}
  }
}`;

const batch = (name, block, script = "true", group = "") => `job "${name}" {
  type = "batch"
  ${block}
  group "app" {
    ${group}
    ${task(script)}
  }
}`;

const RETRIED_ONCE = `restart { attempts = 0 }
    reschedule {
      attempts = 1
      delay    = "5s"
    }`;

/** `side` has `cli(line, input)`, `get(path)`, `fetch(path, options)`, and a `root` folder. Gives what routes name. */
export async function doTheWork(side, { pluginBase = "" } = {}) {
  const { cli, get, root } = side;
  const wait = (what, probe) => until(what, probe, 60_000);
  const put = async (path, body) => {
    const response = await side.fetch(path, { method: "PUT", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`PUT ${path}: ${await response.text()}`);
    return response.json().catch(() => undefined);
  };
  const [{ ID: node }] = await get("/v1/nodes");
  await cli("namespace apply -description=Shop shop");
  await cli("node pool apply -", 'node_pool "gpu" {\ndescription = "Graphics"\nmeta { a = "b" }\n}');
  await wait("the keyring", () => cli("var put nomad/jobs/web user=app"));
  await cli("var put -namespace=shop prices currency=EUR");
  await cli("acl policy apply readers -", 'namespace "*" { policy = "read" }');
  const role = await put("/v1/acl/role", { Name: "team", Policies: [{ Name: "readers" }] });
  const token = await put("/v1/acl/token", {
    Name: "ci",
    Type: "client",
    Policies: ["readers"],
    Roles: [{ ID: role.ID }],
    ExpirationTTL: "1h",
  });
  const Config = { JWKSURL: "https://127.0.0.1:1/keys", BoundAudiences: ["drover"] };
  await put("/v1/acl/auth-method", {
    Name: "ci",
    Type: "JWT",
    TokenLocality: "local",
    MaxTokenTTL: "1h",
    Config,
  });
  const rule = await put("/v1/acl/binding-rule", { AuthMethod: "ci", BindType: "role", BindName: "team" });

  mkdirSync(join(root, "store"));
  const plugin = { ID: "disks", Type: "monolith", ...(pluginBase && { StagePublishBaseDir: pluginBase }) };
  await put("/v1/jobs", {
    Job: pluginJob("disks", plugin, ["--style", "block", "--store", join(root, "store")], { Env: {} }),
  });
  await cli(
    "volume create -",
    `type = "host"\nname = "files"\nplugin_id = "mkdir"\ncapability {\naccess_mode = "single-node-writer"\nattachment_mode = "file-system"\n}`,
  );
  for (const job of [
    batch("flaky", "", "exit 1", RETRIED_ONCE),
    batch("nightly", 'periodic { crons = ["0 0 1 1 *"] }'),
    batch("resize", 'parameterized { meta_optional = ["size"] }'),
    batch("large", "").replace("memory = 32", "memory = 999999"),
  ])
    await cli("job run -detach -", job);
  await cli("job dispatch -detach resize");
  const rollOut = async (version) => {
    await cli("job run -detach -", web(version));
    await wait("the deployment", async () => {
      const { Status, JobVersion } = await get("/v1/job/web/deployment");
      return Status === "successful" && JobVersion === version;
    });
  };
  await rollOut(0);
  await rollOut(1);
  await cli("job tag apply -name=golden -version=0 web");
  await put("/v1/job/web/scale", { Target: { Group: "app" }, Message: "All is well" });
  await wait("the plugin", async () => (await get("/v1/plugin/csi/disks")).NodesHealthy);
  await cli("volume create -", volumeFile("data", "disks", 'capacity_min = "8MiB"\ncapacity_max = "1GiB"'));
  await cli("volume snapshot create data first");
  await wait(
    "the second failure",
    async () =>
      (await get("/v1/job/flaky/allocations")).filter(({ ClientStatus }) => ClientStatus === "failed")
        .length === 2,
  );
  await put(`/v1/node/${node}/drain`, { DrainSpec: null, MarkEligible: true });

  const { ID: allocation, EvalID: evaluation } = (await get("/v1/job/web/allocations")).find(
    ({ ClientStatus }) => ClientStatus === "running",
  );
  await wait(
    "a check's result",
    async () => Object.values(await get(`/v1/client/allocation/${allocation}/checks`))[0].Output,
  );
  return {
    node,
    allocation,
    evaluation,
    deployment: (await get("/v1/job/web/deployment")).ID,
    scaling: (await get("/v1/scaling/policies"))[0].ID,
    hostVolume: (await get("/v1/volumes?type=host"))[0].ID,
    role: role.ID,
    token: token.AccessorID,
    rule: rule.ID,
  };
}

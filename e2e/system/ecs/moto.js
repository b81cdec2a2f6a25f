// moto's emulation of AWS on loopback, behind a proxy that notes each call to ECS.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { launchProgram } from "../../support/drover.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { fromCondaForge } from "../conda.js";

export const REGION = "us-east-1";
const PACKAGES = ["moto=5", "flask", "flask-cors"];
const TARGET = "AmazonEC2ContainerServiceV20141113.";

let installation;

/** Once for all the tests of a run. Resolves with the server's path. */
function install() {
  return (installation ??= fromCondaForge(...PACKAGES).then((bin) => join(bin, "moto_server")));
}

export class Moto {
  /** The actions that have come through the proxy, which is at `url`. */
  actions = [];
  #proxy = createServer((incoming, response) => this.#forward(incoming, response));
  #port;
  #run;

  /** `withEcs`, it has the cluster "main", the task definition "web:1", a `subnet` and a `securityGroup`. */
  async start({ withEcs = true } = {}) {
    const program = await install();
    this.#port = await freePort();
    this.#run = launchProgram(program, ["-H", "127.0.0.1", "-p", String(this.#port)], {
      // Loading the catalogue of machine images takes seconds.
      env: { AWS_EC2_METADATA_DISABLED: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
    });
    // Otherwise each DescribeTasks moves a task on towards STOPPED.
    const still = { model_name: "ecs::task", transition: { progression: "manual", times: 1e9 } };
    const hold = () => this.#post("/moto-api/state-manager/set-transition", {}, JSON.stringify(still));
    await until("moto to start", () => hold().then(() => true), 60_000);
    if (withEcs) await this.#furnish();
    await once(this.#proxy.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#proxy.address().port}`;
  }

  async stop() {
    this.#proxy.close().closeAllConnections();
    this.#run?.child.kill("SIGKILL");
    await this.#run?.exited;
  }

  count(action) {
    return this.actions.filter((one) => one === action).length;
  }

  /** The ARNs of the tasks that nobody has stopped. */
  async running() {
    return (await this.#ecs("ListTasks", { cluster: "main", desiredStatus: "RUNNING" })).taskArns;
  }

  /** Makes a bucket, or an object, which is private unless `headers` say otherwise. Gives the reply's headers. */
  async put(path, body, headers = {}) {
    const response = await fetch(`${this.url}/${path}`, {
      method: "PUT",
      headers: { ...routeTo("s3"), "content-type": "application/octet-stream", ...headers },
      body,
    });
    if (!response.ok) throw new Error(`moto answered ${response.status}: ${await response.text()}`);
    return response.headers;
  }

  async #furnish() {
    const VpcId = await this.#ec2("CreateVpc", { CidrBlock: "10.0.0.0/16" }, "vpcId");
    await this.#ec2("ModifyVpcAttribute", { VpcId, "EnableDnsHostnames.Value": "true" });
    this.subnet = await this.#ec2("CreateSubnet", { VpcId, CidrBlock: "10.0.0.0/24" }, "subnetId");
    const group = { VpcId, GroupName: "web", GroupDescription: "web" };
    this.securityGroup = await this.#ec2("CreateSecurityGroup", group, "groupId");
    await this.#ecs("CreateCluster", { clusterName: "main" });
    await this.#ecs("RegisterTaskDefinition", {
      family: "web",
      networkMode: "awsvpc",
      containerDefinitions: [{ name: "web", image: "web", memory: 512 }],
    });
  }

  async #ecs(action, body) {
    const headers = {
      ...routeTo("ecs"),
      "x-amz-target": TARGET + action,
      "content-type": "application/x-amz-json-1.1",
    };
    return JSON.parse(await this.#post("/", headers, JSON.stringify(body)));
  }

  /** Gives the text of one element of the reply. */
  async #ec2(Action, parameters, element) {
    const form = new URLSearchParams({ Action, Version: "2016-11-15", ...parameters });
    const reply = await this.#post("/", routeTo("ec2"), form);
    return element && new RegExp(`<${element}>(.*?)<`).exec(reply)[1];
  }

  async #post(path, headers, body) {
    const options = { method: "POST", headers, body, signal: AbortSignal.timeout(60_000) };
    const response = await fetch(`http://127.0.0.1:${this.#port}${path}`, options);
    const text = await response.text();
    if (!response.ok) throw new Error(`moto answered ${response.status}: ${text}`);
    return text;
  }

  #forward(incoming, response) {
    const { method, url: path, headers } = incoming;
    this.actions.push(headers["x-amz-target"]?.replace(TARGET, ""));
    const onward = request({ host: "127.0.0.1", port: this.#port, method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  }
}

/** moto takes the service and the region from a signature, which it does not check. */
function routeTo(service) {
  const credential = `test/20300101/${REGION}/${service}/aws4_request`;
  return { authorization: `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=host, Signature=0` };
}

import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { install } from "../debian.js";
import { succeed } from "../workbench.js";

describe("finding services, with real agents", () => {
  const cluster = new Cluster();
  const sick = join(cluster.root, "sick");
  const drover = async (line) => (await cluster.server.exits(0, line)).stdout;
  let client, port, instances;

  const dig = async (...words) =>
    (await succeed(cluster.root, "dig", "@127.0.0.1", "-p", String(port), ...words)).stdout.trim();
  const portsInDns = async (...options) =>
    [...(await dig("+short", ...options, "web.service.consul", "SRV")).matchAll(/^1 1 (\d+) /gm)].map(
      ([, one]) => Number(one),
    );
  const portOf = (index) => instances.find(({ Tags }) => Tags.includes(`i${index}`)).Port;

  before(async function () {
    this.timeout(180_000);
    await install("bind9-dnsutils");
    await cluster.start({ server: "serve_consul_services = true" });
    [client] = cluster.clients;
    port = await freePort();
    await client.kill();
    appendFileSync(
      client.configFile,
      `dns {\nport = ${port}\ndomain = "consul"\naddresses = ["{{ GetAllInterfaces | include \\"network\\" \\"127.0.0.0/8\\" | attr \\"address\\" }}"]\n}`,
    );
    await client.start();

    const server = `require("http").createServer((_, response) => {
      response.statusCode = require("fs").existsSync("${sick}" + process.env.NOMAD_ALLOC_INDEX) ? 500 : 200;
      response.end();
    }).listen(process.env.NOMAD_PORT_http, "127.0.0.1")`;
    const Checks = [{ Type: "http", Path: "/", Interval: "1s", Timeout: "1s" }];
    const group = {
      Name: "app",
      Count: 2,
      Networks: [{ DynamicPorts: [{ Label: "http" }] }],
      Services: [{ Name: "web", PortLabel: "http", Tags: ["i${NOMAD_ALLOC_INDEX}"], Checks }],
      Tasks: [
        { Name: "main", Driver: "raw_exec", Config: { command: process.execPath, args: ["-e", server] } },
      ],
    };
    await cluster.register({ ID: "shop", TaskGroups: [group] });
    await until(
      "both to pass",
      async () => (instances = await cluster.get("/v1/service/web?passing")).length === 2,
    );
  });
  after(() => cluster.stop());

  it("has dig resolve a service over UDP and TCP, and nothing else", async () => {
    expect(await dig("+short", "i0.web.service.consul")).to.equal("127.0.0.1");
    for (const transport of ["+notcp", "+tcp"])
      expect(await portsInDns(transport)).to.have.members([portOf(0), portOf(1)]);
    expect(await dig("example.com")).to.include("status: REFUSED");
  });

  it("takes an instance out of the answer while its check fails", async () => {
    writeFileSync(`${sick}0`, "");
    await until("one to leave", async () => (await portsInDns()).length === 1);
    expect(await portsInDns()).to.eql([portOf(1)]);
    expect(await drover("service info web")).to.match(
      new RegExp(`^shop +127.0.0.1:${portOf(0)} +\\[i0\\] .* critical$`, "m"),
    );
    expect(await drover("service info -passing -t {{range.}}{{.Port}}{{end}} web")).to.equal(
      `${portOf(1)}\n`,
    );
    rmSync(`${sick}0`);
    await until("it to return", async () => (await portsInDns()).length === 2);
  });

  it("lists, describes and deletes with the CLI", async () => {
    expect(await drover("service list")).to.equal("Service Name  Tags\nweb           [i0,i1]\n");
    expect(await drover("service list -namespace=*")).to.match(/^web +default +\[i0,i1\]$/m);
    expect(await drover("service info -verbose -per-page 1 web")).to.include(
      `-page-token default.${instances[1].ID}`,
    );
    expect(await drover(`service delete web ${instances[0].ID}`)).to.include("Successfully deleted");
    expect(JSON.parse(await drover("service info -json web")).map(({ ID }) => ID)).to.eql([instances[1].ID]);
    expect(await drover("service info none")).to.equal("No service registrations found\n");
  });

  it("goes on answering while every server is away", async () => {
    await until("the deletion to show", async () => (await portsInDns()).length === 1);
    await cluster.server.kill();
    await until(
      "the client to have noticed",
      async () => (await portsInDns()) && client.output.includes("cannot look up services"),
    );
    expect(await portsInDns()).to.eql([instances[1].Port]);
  });
});

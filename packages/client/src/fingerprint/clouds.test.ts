import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { breathe, systemClock } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { MockServer } from "../drivers/ecs/testing/mock-server.js";
import { dmiNames } from "./dmi.js";
import { fingerprintHost } from "./host.js";
import { hostProbes } from "./probes.js";

const CLOUDS = "env_aws,env_azure,env_digitalocean,env_gce";

describe("fingerprinting a cloud", () => {
  let dmiFolder, mock, clock, answer;
  const serve = (pages, isWelcome = (_request) => true) => {
    answer = ({ path, ...request }) => {
      const body = pages[path.replace(/\?.*/, "")];
      return body === undefined || !isWelcome({ path, ...request })
        ? { status: 404, body: "no" }
        : { status: 200, body };
    };
  };
  const below = (prefix, pages) =>
    Object.fromEntries(Object.entries(pages).map(([path, body]) => [prefix + path, body]));
  const probe = (env, options) =>
    fingerprintHost(hostProbes(clock, env, { allocDir: dmiFolder, dmiFolder }), {
      "fingerprint.allowlist": CLOUDS,
      ...options,
    });
  const everyUrl = () => ({
    AWS_ENV_URL: mock.url,
    AZURE_ENV_URL: mock.url,
    DO_ENV_URL: mock.url,
    GCE_ENV_URL: mock.url,
  });

  beforeEach(async () => {
    dmiFolder = mkdtempSync(join(tmpdir(), "drover-dmi-"));
    clock = new SimulatedClock();
    mock = await new MockServer((request) => answer(request)).open();
    serve({});
  });
  afterEach(async () => {
    await mock.close();
    rmSync(dmiFolder, { recursive: true });
  });

  it("describes an EC2 instance and its life cycle, with a token or without", async () => {
    const pages = below("/latest/meta-data/", {
      "instance-id": "i-1",
      "instance-life-cycle": "spot\n",
      "placement/availability-zone": "eu-west-1a",
    });
    const expected = {
      attributes: {
        "platform.aws.instance-life-cycle": "spot",
        "platform.aws.placement.availability-zone": "eu-west-1a",
        "unique.platform.aws.instance-id": "i-1",
      },
      links: { "aws.ec2": "eu-west-1a.i-1" },
    };
    serve(
      { ...pages, "/latest/api/token": "t" },
      ({ method, headers }) => method === "PUT" || headers["x-aws-ec2-metadata-token"] === "t",
    );
    expect(await probe({ AWS_ENV_URL: `${mock.url}/latest/meta-data/` })).to.eql(expected);
    serve(pages);
    expect(await probe({ AWS_ENV_URL: mock.url })).to.eql(expected);
  });

  it("describes a DigitalOcean droplet", async () => {
    const addresses = {
      "public/0/mac": "m",
      "public/0/ipv4/address": "p4",
      "public/0/ipv6/address": "p6",
      "private/0/ipv4/address": "v4",
      "private/0/ipv6/address": "v6",
    };
    serve(
      below("/metadata/v1/", { id: "13", hostname: "h", region: "ams3", ...below("interfaces/", addresses) }),
    );
    const unique = {
      id: "13",
      hostname: "h",
      mac: "m",
      "public-ipv4": "p4",
      "public-ipv6": "p6",
      "private-ipv4": "v4",
      "private-ipv6": "v6",
    };
    expect(await probe({ DO_ENV_URL: `${mock.url}/metadata/v1` })).to.eql({
      attributes: {
        "platform.digitalocean.region": "ams3",
        ...below("unique.platform.digitalocean.", unique),
      },
      links: { digitalocean: "13" },
    });
  });

  it("describes a GCE instance, but not its start-up script", async () => {
    const pages = {
      "/id": "7",
      "/zone": "projects/1/zones/us-east1-b",
      "/tags": ["web", "unique.one"],
      "/attributes/": { role: "db", "startup-script": "#!/bin/sh\nsecret" },
      "/network-interfaces/": [
        { network: "projects/1/networks/main", ip: "a", accessConfigs: [{ externalIp: "b" }] },
      ],
    };
    serve(pages, ({ headers }) => headers["metadata-flavor"] === "Google");
    expect(await probe({ GCE_ENV_URL: mock.url })).to.eql({
      attributes: {
        ...below("platform.gce.", {
          zone: "us-east1-b",
          "tag.web": "true",
          "attr.role": "db",
          "network.main": "true",
        }),
        ...below("unique.platform.gce.", {
          id: "7",
          "tag.one": "true",
          "network.main.ip": "a",
          "network.main.external-ip.0": "b",
        }),
      },
      links: { gce: "7" },
    });
  });

  it("describes an Azure machine", async () => {
    const pages = below("/compute/", {
      vmId: "v",
      vmSize: "D2",
      zone: "",
      tagsList: [{ name: "team", value: "a" }],
    });
    serve(pages, ({ path, headers }) => headers.metadata === "true" && path.includes("api-version="));
    expect(await probe({ AZURE_ENV_URL: mock.url })).to.eql({
      attributes: {
        "unique.platform.azure.id": "v",
        "platform.azure.vm-size": "D2",
        "platform.azure.tag.team": "a",
      },
      links: { azure: "v" },
    });
  });

  it("gives up quietly after 2s", async () => {
    answer = () => "say nothing";
    let facts;
    const probing = probe({ DO_ENV_URL: mock.url }).then((found) => (facts = found));
    while (mock.unanswered === 0) await breathe(systemClock);
    await clock.advance(1999);
    expect(facts).to.equal(undefined);
    await clock.advance(1);
    expect(await probing).to.eql({ attributes: {}, links: {} });
  });

  it("asks nothing that fingerprint.denylist names", async () => {
    await probe(everyUrl(), { "fingerprint.denylist": CLOUDS });
    expect(mock.requests).to.eql([]);
    expect(await probe(everyUrl())).to.eql({ attributes: {}, links: {} });
    expect(mock.requests).to.not.eql([]);
  });

  it("asks unbidden only where the DMI data names the cloud", async () => {
    // This variable moves AWS's usual address, but is no sign of being on AWS.
    const env = { AWS_EC2_METADATA_SERVICE_ENDPOINT: mock.url };
    const onlyAws = { "fingerprint.allowlist": "env_aws" };
    serve({ "/latest/meta-data/instance-id": "i-1" });
    await probe(env, onlyAws);
    expect(mock.requests).to.eql([]);
    writeFileSync(join(dmiFolder, "sys_vendor"), "Amazon EC2\n");
    expect((await probe(env, onlyAws)).links).to.eql({ "aws.ec2": "i-1" });

    for (const [file, text, expected] of [
      ["sys_vendor", "DigitalOcean", ["digitalocean"]],
      ["sys_vendor", "Microsoft Corporation", []],
      ["chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77", ["azure"]],
      ["product_name", "Google Compute Engine", ["azure", "gce"]],
    ] as const) {
      writeFileSync(join(dmiFolder, file), `${text}\n`);
      expect(
        ["aws", "azure", "digitalocean", "gce"].filter((cloud) => dmiNames(cloud, {}, dmiFolder)),
      ).to.eql(expected);
    }
  });
});

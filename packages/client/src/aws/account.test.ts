import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Dictionary, messageOf, seededRandom, silentLogger, toMillis } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { type MockReply, type MockRequest, MockServer } from "../drivers/ecs/testing/mock-server.js";
import { AwsAccount } from "./account.js";
import { containerUrl } from "./container.js";

const { signal } = new AbortController();
const MINUTE_MS = 60_000;
const keys = (id: string) => `aws_access_key_id = ${id}\naws_secret_access_key = hush\n`;

describe("the ecs driver's AWS account", () => {
  let clock: SimulatedClock;
  let home: string;
  let mock: MockServer;
  let issued: number;
  let isDown: boolean;

  /** STS, the container endpoint and instance metadata, all in one. */
  function answer({ method, path, headers, body }: MockRequest): MockReply {
    const fields = (source: string) => ({
      AccessKeyId: `${source}-${++issued}`,
      SecretAccessKey: "hush",
      Token: "session",
      Expiration: new Date(toMillis(clock.now()) + 60 * MINUTE_MS).toISOString(),
    });
    if (isDown) return { status: 500, body: "" };
    if (path === "/container") return { status: 200, body: fields("container") };
    if (method === "PUT" && path === "/latest/api/token") return { status: 200, body: "imds-token" };
    if (method === "POST") {
      if (body.includes("forbidden"))
        return { status: 403, body: "<Error><Code>AccessDenied</Code><Message>Not yours</Message></Error>" };
      const { Token: SessionToken, ...rest } = fields("sts");
      const elements = Object.entries({ SessionToken, ...rest }).map(
        ([name, text]) => `<${name}>${text}</${name}>`,
      );
      return { status: 200, body: `<Credentials>${elements.join("\n")}</Credentials>` };
    }
    if (headers["x-aws-ec2-metadata-token"] !== "imds-token") return { status: 401, body: "" };
    if (path === "/latest/meta-data/placement/region") return { status: 200, body: "ap-south-1" };
    if (path === "/latest/meta-data/iam/security-credentials/") return { status: 200, body: "node" };
    if (path === "/latest/meta-data/iam/security-credentials/node")
      return { status: 200, body: fields("instance") };
    return { status: 404, body: "" };
  }

  /** Every address that it could come to use is the mock's. */
  function account(env: Dictionary<string> = {}, region = "eu-west-1") {
    const base = { HOME: home, AWS_ENDPOINT_URL_STS: mock.url, AWS_EC2_METADATA_SERVICE_ENDPOINT: mock.url };
    const settings = { enabled: true, cluster: "", region, env: { ...base, ...env }, dmiFolder: home };
    return new AwsAccount({ clock, random: seededRandom(1), log: silentLogger }, settings);
  }
  const idFrom = async (from: AwsAccount) => (await from.credentials.get(signal)).accessKeyId;
  const idWith = (env: Dictionary<string> = {}) => idFrom(account(env));
  const problemWith = async (env: Dictionary<string> = {}) => messageOf(await rejection(idWith(env)));
  const formOf = ({ body }: MockRequest) => Object.fromEntries(new URLSearchParams(body));

  function write(name: string, text: string) {
    writeFileSync(join(home, name), text);
    return join(home, name);
  }

  beforeEach(async () => {
    clock = new SimulatedClock();
    home = mkdtempSync(join(tmpdir(), "drover-aws-"));
    mkdirSync(join(home, ".aws"));
    [issued, isDown] = [0, false];
    mock = await new MockServer(answer).open();
  });

  afterEach(async () => {
    await mock.close();
    rmSync(home, { recursive: true });
  });

  it("takes credentials from the environment, a web identity, a profile, the container and the instance, in that order", async () => {
    const instance = { AWS_ENV_URL: `${mock.url}/latest` };
    const container = { ...instance, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${mock.url}/container` };
    const profile = {
      ...container,
      AWS_SHARED_CREDENTIALS_FILE: write("keys", `[default]\n${keys("file")}`),
    };
    const web = {
      ...profile,
      AWS_WEB_IDENTITY_TOKEN_FILE: write("jwt", "a.b.c\n"),
      AWS_ROLE_ARN: "arn:role",
    };
    const environment = { ...web, AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: "hush" };
    const ids = [];
    for (const env of [environment, web, profile, container, instance]) ids.push(await idWith(env));
    expect(ids).to.eql(["env", "sts-1", "file", "container-2", "instance-3"]);
    expect(formOf(mock.requests[0])).to.include({
      Action: "AssumeRoleWithWebIdentity",
      RoleArn: "arn:role",
      WebIdentityToken: "a.b.c",
    });
  });

  it("asks instance metadata only on a machine whose DMI data names Amazon, and never if told not to", async () => {
    write("sys_vendor", "QEMU\n");
    expect(await problemWith()).to.include("this machine is not on EC2");
    write(".aws/config", "[profile p]\nrole_arn = arn:role\ncredential_source = Ec2InstanceMetadata");
    expect(await problemWith({ AWS_PROFILE: "p" })).to.include("this machine is not on EC2");
    expect(messageOf(await rejection(account({}, "").region(signal)))).to.include("no AWS region");
    write("sys_vendor", "Amazon EC2\n");
    expect(await problemWith({ AWS_EC2_METADATA_DISABLED: "true" })).to.include("AWS_EC2_METADATA_DISABLED");
    expect(mock.requests).to.eql([]);
    expect(await idWith()).to.equal("instance-1");
  });

  it("reads the selected profile, the credentials file over the config file", async () => {
    write(
      ".aws/config",
      `[profile ci] # ours\n${keys("config")}[profile old]\n${keys("old ; gone")}s3 =\n  aws_access_key_id = s3`,
    );
    write(".aws/credentials", `[default]\r\n${keys("default")}\n[ci]\n${keys("ci")}`);
    expect([
      await idWith(),
      await idWith({ AWS_PROFILE: "ci" }),
      await idWith({ AWS_PROFILE: "old" }),
    ]).to.eql(["default", "ci", "old"]);
  });

  it("reads a file with a byte order mark, and a comment straight after a section's name", async () => {
    write(".aws/credentials", `\uFEFF[default]# ours\n${keys("default")}[ci];theirs\n${keys("ci")}`);
    expect([await idWith(), await idWith({ AWS_PROFILE: "ci" })]).to.eql(["default", "ci"]);
  });

  it("takes the quotes off a value, but not off a command, whatever ends the lines", async () => {
    const printed = JSON.stringify({ Version: 1, AccessKeyId: "process", SecretAccessKey: "hush" });
    const tool = `[tool]\rcredential_process = "/bin/cat" "${write("a b", printed)}"`;
    write(".aws/credentials", `[default]\r${keys('"quoted"')}${tool}`);
    expect([await idWith(), await idWith({ AWS_PROFILE: "tool" })]).to.eql(["quoted", "process"]);
  });

  it("assumes a chain of roles, starting from a credential_process", async () => {
    const printed = write(
      "printed",
      JSON.stringify({ Version: 1, AccessKeyId: "process", SecretAccessKey: "hush" }),
    );
    write(
      ".aws/config",
      `[default]\nrole_arn = arn:outer\nsource_profile = inner\nexternal_id = x1\n` +
        `[profile inner]\nrole_arn = arn:inner\nsource_profile = tool\n` +
        `[profile tool]\ncredential_process = /bin/cat "${printed}"`,
    );
    expect(await idWith()).to.equal("sts-2");
    const [first, second] = mock.requests;
    expect(first?.headers.authorization).to.include("Credential=process/20300101/eu-west-1/sts/");
    expect(second?.headers.authorization).to.include("Credential=sts-1/");
    expect(second?.headers["x-amz-security-token"]).to.equal("session");
    expect(formOf(second)).to.include({ Action: "AssumeRole", RoleArn: "arn:outer", ExternalId: "x1" });
  });

  const faults: [string, string][] = [
    ["sso_session = work", "uses sso_session, which is not supported"],
    ["role_arn = r\nsource_profile = default\nmfa_serial = m", "uses mfa_serial, which is not supported"],
    ["role_arn = r\nsource_profile = default", "is its own source_profile"],
    ["role_arn = r\nsource_profile = nobody", 'there is no profile "nobody"'],
    ["role_arn = r", "needs a source_profile"],
    [`role_arn = forbidden\nsource_profile = default\n${keys("id")}`, "AccessDenied: Not yours"],
    ["aws_secret_access_key = hush", "has no access key ID"],
    [
      "credential_process = echo hush >&2 && exit 3",
      'credential_process of the profile "default" failed with 3',
    ],
    ["credential_process = echo hush", "did not print JSON"],
    [`${keys("id")} role_arn = hush`, "config:4 is indented further than the key above it"],
    ["hush", "config:2 is neither a [section] nor a key = value"],
  ];
  for (const [text, problem] of faults) {
    it(`tries no later source, and shows no secret, when it says: ${problem}`, async () => {
      write(".aws/config", `[default]\n${text}`);
      expect(await problemWith({ AWS_ENV_URL: mock.url }))
        .to.include(problem)
        .and.not.include("hush");
    });
  }

  it("sends the container's token, and only over https or to an endpoint nearby", async () => {
    await idWith({
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${mock.url}/container`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: write("token", "pod-token\n"),
    });
    expect(mock.requests[0]?.headers.authorization).to.equal("pod-token");
    expect(() => containerUrl({ AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://far.invalid" })).to.throw(
      "must use https",
    );
  });

  it("renews credentials once for all callers before they expire, and keeps them if it cannot", async () => {
    const kept = account({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${mock.url}/container` });
    expect(await idFrom(kept)).to.equal("container-1");
    await clock.advance(54 * MINUTE_MS);
    expect(await idFrom(kept)).to.equal("container-1");
    await clock.advance(2 * MINUTE_MS);
    expect(await Promise.all([idFrom(kept), idFrom(kept)])).to.eql(["container-2", "container-2"]);
    isDown = true;
    await clock.advance(59 * MINUTE_MS);
    expect(await idFrom(kept)).to.equal("container-2");
    await clock.advance(MINUTE_MS);
    expect(messageOf(await rejection(idFrom(kept)))).to.include("answered 500");
  });

  it("notices keys that are rotated in their file", async () => {
    const kept = account();
    write(".aws/credentials", `[default]\n${keys("old")}`);
    expect(await idFrom(kept)).to.equal("old");
    write(".aws/credentials", `[default]\n${keys("new")}`);
    await clock.advance(5 * MINUTE_MS);
    expect(await idFrom(kept)).to.equal("new");
  });

  it("finds the region in its config, the environment, the profile or the instance", async () => {
    const env = { AWS_ENV_URL: mock.url };
    expect(await account(env, "").region(signal)).to.equal("ap-south-1");
    write(".aws/config", "[default]\nregion = sa-east-1");
    expect(await account(env, "").region(signal)).to.equal("sa-east-1");
    expect(await account({ AWS_REGION: "us-east-2" }, "").region(signal)).to.equal("us-east-2");
    expect(await account({ AWS_REGION: "us-east-2" }).region(signal)).to.equal("eu-west-1");
  });

  it("works out ECS's endpoint, preferring AWS_ENDPOINT_URL_ECS to AWS_ENDPOINT_URL", () => {
    const hostWith = (env: Dictionary<string>, region = "eu-west-1") =>
      account(env).endpoint("ecs", region).host;
    const all = { AWS_ENDPOINT_URL: "http://all.invalid" };
    expect(hostWith({})).to.equal("ecs.eu-west-1.amazonaws.com");
    expect(hostWith({}, "cn-north-1")).to.equal("ecs.cn-north-1.amazonaws.com.cn");
    expect(hostWith(all)).to.equal("all.invalid");
    expect(hostWith({ ...all, AWS_ENDPOINT_URL_ECS: "http://ecs.invalid" })).to.equal("ecs.invalid");
    expect(() => hostWith({ AWS_ENDPOINT_URL: "localhost:4566" })).to.throw(
      "AWS_ENDPOINT_URL must be an http",
    );
    expect(() => hostWith({ AWS_USE_FIPS_ENDPOINT: "true" })).to.throw("use_fips_endpoint is not supported");
    expect(() => hostWith({}, "eu west")).to.throw("is not the name of an AWS region");
  });
});

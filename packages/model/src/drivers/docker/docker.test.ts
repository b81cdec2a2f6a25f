import { expect } from "chai";
import { parseJob } from "../../index.js";
import { writtenJob } from "../../testing/index.js";
import { parseDockerConfig, parseDockerSettings, parseFilledDockerConfig, readImage } from "./index.js";

const parse = (config) => parseDockerConfig({ image: "redis:7", ...config });
const messages = ({ problems }) => problems.map(({ message }) => message);

describe("a docker task's config", () => {
  it("takes blocks as lists or bare maps, and maps as maps or lists of them", () => {
    const { record } = parse({
      auth: [{ username: "me" }],
      labels: [{ a: "1" }, { "b.c": true }],
      port_map: [{ http: 80 }, { https: 443 }],
      logging: [{ type: "journald", config: [{ tag: "web" }] }],
      mount: [{ target: "/d", volume_options: [{ driver_config: [{ options: [{ type: "nfs" }] }] }] }],
    });
    expect(record).to.deep.include({
      labels: { a: "1", "b.c": "true" },
      port_map: { http: "80", https: "443" },
    });
    expect(record?.mount[0]?.volume_options?.driver_config?.options).to.eql({ type: "nfs" });
    const bare = parse({
      auth: { username: "me" },
      labels: { a: 1, "b.c": "true" },
      port_map: { http: 80, https: "443" },
      logging: { type: "journald", config: { tag: "web" } },
      mount: { target: "/d", volume_options: { driver_config: { options: { type: "nfs" } } } },
    });
    expect(bare.record).to.eql(record);
  });

  it("takes empty blocks, and a label named __proto__", () => {
    const { record } = parse({ auth: [null], logging: [], labels: [JSON.parse('{"__proto__": "x"}'), null] });
    expect(Object.entries(record?.labels ?? {})).to.eql([["__proto__", "x"]]);
  });

  it("leaves references for the node, which then checks what they stood for", () => {
    const config = {
      image: "${meta.image}",
      privileged: "${meta.trusted}",
      shm_size: "${NOMAD_META_shm}",
      image_pull_timeout: "${meta.patience}",
      volumes: ["${meta.volume}"],
      port_map: { http: "${meta.port}" },
      mount: [{ type: "${meta.kind}", target: "/d" }],
    };
    expect(parseDockerConfig(config).problems).to.eql([]);
    expect(messages(parseFilledDockerConfig({ image: "a", privileged: "${x}" }))).to.eql([
      'privileged must be true or false, not "${x}".',
    ]);
  });

  const faults: [object, string][] = [
    [{ image: "" }, "image is required."],
    [{ image: "Redis" }, 'image must be a name such as "redis:7", in lower case, not "Redis".'],
    [{ comand: "sh" }, 'There is no field "comand". Did you mean "command"?'],
    [
      { mounts: [{ target: "/d", read_only: true }] },
      'There is no field "read_only". Did you mean "readonly"?',
    ],
    [{ mount: { type: "bind", target: "/d" } }, "A bind mount needs a source."],
    [{ cap_drop: ["ALL", "NET_RWA"] }, '"NET_RWA" is not a capability. Did you mean "net_raw"?'],
    [{ args: "-v" }, 'args must be a list, not "-v".'],
    [{ auth: "me:hunter2" }, "auth must be an object."],
    [{ volumes: ["/data"] }, 'volumes must be "source:target" or "source:target:options", not "/data".'],
    [{ ulimit: { nofile: "1:2:3" } }, 'ulimit must be a number or "soft:hard", not "1:2:3".'],
    [{ port_map: { http: 70000 } }, 'port_map must be a port\'s number, not "70000".'],
    [{ isolation: "hyperv" }, "isolation is not supported by this version of drover. It is for Windows."],
    [{ isolation: "hyperv" }, "isolation is not supported by this version of drover. It is for Windows."],
  ];
  for (const [config, message] of faults) {
    it(`refuses with: ${message}`, () => expect(messages(parse(config))).to.eql([message]));
  }

  it("earns its job a warning for an option that has no effect", () => {
    const Config = { image: "redis", container_exists_attempts: 3 };
    const { warnings } = parseJob(writtenJob("web", { task: { Driver: "docker", Config } }));
    expect(warnings.map(({ message }) => message)).to.eql([
      "In config: container_exists_attempts has no effect in drover.",
    ]);
  });

  it("is checked with its job", () => {
    const job = writtenJob("web", { task: { Driver: "docker", Config: { image: "redis", prots: ["db"] } } });
    expect(messages(parseJob(job)).join()).to.include('Did you mean "ports"?');
  });
});

describe("an image's name", () => {
  const digest = `sha256:${"a".repeat(64)}`;
  for (const [text, registry, name] of [
    ["redis", "", "redis:latest"],
    ["team/app:1.2", "", "team/app:1.2"],
    ["localhost:5000/app", "localhost:5000", "localhost:5000/app:latest"],
    ["https://hub.example/a/b:7", "hub.example", "hub.example/a/b:7"],
    [`[::1]:5000/app:1@${digest}`, "[::1]:5000", `[::1]:5000/app@${digest}`],
  ] as const) {
    it(`is read from ${text.slice(0, 30)}`, () => expect(readImage(text)).to.include({ registry, name }));
  }

  it("cannot lead elsewhere in the daemon's API", () => {
    for (const text of ["../containers/x", "a/../b", "a?force=1", "a b", "a:", "me:pw@host/app"])
      expect(readImage(text), text).to.equal(undefined);
  });
});

describe("the docker plugin's config", () => {
  it("allows nothing beyond a plain container by default", () => {
    const { record } = parseDockerSettings({});
    expect(record).to.deep.include({ allow_privileged: false, allow_runtimes: ["runc", "nvidia"] });
    expect(record?.volumes.enabled).to.equal(false);
    expect(record?.allow_caps).to.include("chown").and.not.include("net_raw");
  });

  it("keeps an empty list empty, and the defaults beside a setting that is written", () => {
    const { record } = parseDockerSettings({
      allow_caps: [],
      gc: [{ dangling_containers: [{ dry_run: true }] }],
    });
    expect(record?.allow_caps).to.eql([]);
    expect(record?.gc).to.deep.include({ image: true, image_delay: 180e9 });
    expect(record?.gc.dangling_containers).to.include({ enabled: true, dry_run: true });
  });

  it("refuses an endpoint with a password without showing it, and TLS that would not be used", () => {
    expect(messages(parseDockerSettings({ endpoint: "tcp://me:hunter2@host" })).join())
      .to.include("endpoint must be")
      .and.not.include("hunter2");
    expect(messages(parseDockerSettings({ tls: { ca: "/ca.pem" } })).join()).to.include("needs an endpoint");
  });
});

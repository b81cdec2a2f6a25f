import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { hours, seconds } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import {
  addressesOf,
  consulOf,
  INTEGRATION_FLAGS,
  driverSettingsOf,
  exposuresOf,
  pluginProgramsOf,
  isRawExecEnabled,
  loadAgentConfig,
  logSettingsOf,
  templateSettingsOf,
  withoutSecrets,
} from "./index.js";

const v4 = (address, internal = false) => [{ address, family: "IPv4", internal }];
const publicOnly = { lo0: v4("127.0.0.1", true), docker0: v4("172.17.0.1"), eth0: v4("203.0.113.9") };
const devices = () =>
  ["8.1.2.3/24", "10.0.0.5/24"].map((one, i) => ({ name: `eth${i}`, flags: ["up"], addresses: [one] }));
const machine = { hostname: "box", interfaces: { ...publicOnly, eth1: v4("10.0.0.5") }, devices };

const SERVER = 'data_dir = "/data"\nserver { enabled = true, bootstrap_expect = 1 }';

describe("an agent's configuration", () => {
  let folder;
  beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), "drover-config-"))));
  afterEach(() => rmSync(folder, { recursive: true }));

  function write(name, text) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }
  /** The texts become 0.hcl, 1.hcl and so on. */
  const load = (texts, sources = {}) =>
    loadAgentConfig({ paths: texts.map((text, i) => write(`${i}.hcl`, text)), machine, ...sources });

  describe("of Consul and Vault", () => {
    const clock = new SimulatedClock();

    it("takes flags over files, also one that turns a default off", () => {
      const flags = { "consul-auto-advertise": false, "consul-address": "10.0.0.1", "vault-enabled": true };
      const { config } = load([SERVER, 'consul { address = "a:1", token = "t" }'], { flags });
      expect(config.Consul).to.include({
        AutoAdvertise: false,
        Addr: "10.0.0.1",
        Token: "t",
        ServerAutoJoin: true,
      });
      expect(config.Vault).to.include({ Enabled: true, JWTAuthBackendPath: "jwt-nomad" });
    });

    it("has a setting for every flag", () => {
      const { texts, switches } = INTEGRATION_FLAGS;
      const flags = Object.fromEntries([
        ...texts.map((name) => [name, "1a"]),
        ...switches.map((name) => [name, true]),
      ]);
      for (const name of texts.filter((one) => one.includes("failures"))) flags[name] = "2";
      expect(load([SERVER], { flags }).config.Vault).to.include({ Role: "1a", TLSSkipVerify: true });
    });

    it("fills in a template for an address, and falls back on Consul's own variables", () => {
      const { config } = load([SERVER, 'consul { address = "{{ GetPrivateIP }}:8501" }']);
      const env = { CONSUL_HTTP_ADDR: "elsewhere", CONSUL_HTTP_TOKEN: " t\n", CONSUL_NAMESPACE: "apple" };
      expect(consulOf(clock, config, env).settings).to.deep.include({
        address: { host: "10.0.0.5", port: 8501, usesTls: false },
        token: "t",
        namespace: "apple",
      });
    });

    it("never shows their tokens", () => {
      const { config } = load([
        SERVER,
        'consul { token = "hunter2", auth = "a:hunter2" }\nvault { token = "hunter2" }',
      ]);
      expect(JSON.stringify(withoutSecrets(config))).not.to.include("hunter2");
    });

    it("takes serve_consul_services as a switch, or as auto", () => {
      const read = (value) =>
        load([SERVER, `server { serve_consul_services = ${value} }`]).config.Server.ServeConsulServices;
      expect(["true", "false", '"true"', '"auto"'].map(read)).to.eql(["true", "false", "true", "auto"]);
    });
  });

  describe("with address templates", () => {
    it("fills them in wherever an address or an interface is named", () => {
      const { config } = load([
        SERVER,
        `bind_addr = "{{ GetPrivateIP }}"
         addresses { http = "{{ GetInterfaceIP \\"eth0\\" }}" }
         advertise { rpc = "{{ GetPublicIP }}:5647" }
         dns { addresses = ["127.0.0.1", "{{ GetPrivateIP }}"] }
         client {
           servers = ["{{ GetPrivateInterfaces | math \\"network\\" \\"+1\\" | attr \\"address\\" }}"]
           network_interface = "{{ GetPrivateInterfaces | attr \\"name\\" }}"
           host_network "public" { interface = "{{ GetPublicInterfaces | attr \\"name\\" }}" }
         }`,
      ]);
      const { bind, advertise, dns, servers } = addressesOf(config);
      expect([bind.serf, bind.http, advertise.rpc, dns[1], ...servers]).to.eql([
        "10.0.0.5:4648",
        "8.1.2.3:4646",
        "8.1.2.3:5647",
        "10.0.0.5:4649",
        "10.0.0.1:4647",
      ]);
      expect([config.Client.NetworkInterface, config.Client.HostNetworks[0].Interface]).to.eql([
        "eth1",
        "eth0",
      ]);
    });

    it("takes one from a flag, and ignores one that is overridden", () => {
      const flags = { bind: "{{ GetPublicIP }}" };
      expect(load([SERVER, 'bind_addr = "{{ GetInterfaceIP `eth9` }}"'], { flags }).config.BindAddr).to.equal(
        "8.1.2.3",
      );
    });
  });

  describe("for DNS", () => {
    const listensAt = (text, sources) => addressesOf(load([SERVER, text], sources).config).dns;

    it("is off until it has a block, and then on loopback", () => {
      expect([listensAt(""), listensAt("dns {}")]).to.eql([[], ["127.0.0.1:4649"]]);
      expect(listensAt('dns {\nport = 53\naddresses = ["10.0.0.5", "::1"]\n}')).to.eql([
        "10.0.0.5:53",
        "[::1]:53",
      ]);
      expect(listensAt("dns { enabled = false }", { dev: true })).to.eql([]);
    });

    it("refuses what is no domain, and a part of a second", () => {
      expect(() => listensAt('dns { domain = "a b" }')).to.throw('"a b" is not a domain');
      expect(() => listensAt("dns { ttl = 5 }")).to.throw("ttl must be whole seconds");
    });

    it("shows no token, and warns of lending it to other machines", () => {
      const { config } = load([
        SERVER,
        'acl { enabled = true }\ndns {\ntoken = "s3cret"\naddresses = ["10.0.0.5"]\n}',
      ]);
      expect(JSON.stringify(withoutSecrets(config))).not.to.include("s3cret");
      expect(exposuresOf(config).join()).to.include("anyone who reaches 10.0.0.5:4649 can look up");
    });
  });

  describe("for templates", () => {
    const settingsIn = (...blocks) => {
      const { config, warnings } = load(
        blocks.map((text) => `client { template { ${text} } }`),
        { dev: true },
      );
      return { ...templateSettingsOf(config), warnings };
    };

    it("takes the last list of denied functions whole, even an empty one", () => {
      const denied = (...blocks) => settingsIn(...blocks).deniedFunctions;
      const other = "disable_file_sandbox = true";
      expect(denied(other)).to.equal(undefined);
      expect(denied('function_denylist = ["env"]')).to.eql(["env"]);
      expect(denied('function_denylist = ["env"]', 'function_denylist = ["file"]', other)).to.eql(["file"]);
      expect(denied('function_denylist = ["env"]', "function_denylist = []", other)).to.eql([]);
      expect(denied(other, "function_blacklist = []")).to.eql([]);
    });

    it("merges waits, and warns of what it has no use for", () => {
      const { wait, waitBounds, warnings } = settingsIn(
        'wait { min = "1s" }, wait_bounds { max = "9s" }, max_stale = "1s"',
        'wait { max = "2s" }, consul_retry { attempts = 1 }, nomad_retry { attempts = 1 }',
      );
      expect([wait, waitBounds]).to.eql([
        { Min: seconds(1), Max: seconds(2) },
        { Min: null, Max: seconds(9) },
      ]);
      expect(warnings.map((line) => /(\w+) has no effect/.exec(line)[1])).to.have.members([
        "max_stale",
        "consul_retry",
        "nomad_retry",
      ]);
    });
  });

  describe("for plugins", () => {
    it("gives ecs its settings, and a program its arguments and config", () => {
      const path = join(folder, "plugins/mine");
      mkdirSync(dirname(path));
      writeFileSync(path, "", { mode: 0o755 });
      const { config, warnings } = load(
        [
          `data_dir = "${folder}"\nplugin "nomad-driver-ecs" { config { enabled = true, cluster = "c" } }`,
          'plugin "mine" { args = ["-v"], config { size = 2 } }',
        ],
        { dev: true },
      );
      expect(driverSettingsOf(config).ecs).to.eql({ enabled: true, cluster: "c", region: "" });
      expect(pluginProgramsOf(config)).to.eql([{ name: "mine", path, args: ["-v"], config: { size: 2 } }]);
      expect(warnings).to.eql([]);
    });

    it("points at the block whose file is not executable, in whichever file it is", () => {
      write("plugins/mine", "");
      const texts = ['plugin "raw_exec" {}', '\nplugin "mine" {}', 'plugin "nomad-driver-ecs" {}'];
      expect(() => load(texts, { dev: true, flags: { "plugin-dir": join(folder, "plugins") } })).to.throw(
        `1.hcl:2:8: Plugin "mine" is not built in, and "${folder}/plugins" has no executable file`,
      );
    });
  });

  it("has Nomad's limits on a client's garbage, and takes others", () => {
    const limits = (body, options) => {
      const { Client } = load(
        [
          `data_dir = "/data"\nbind_addr = "127.0.0.1"\nclient {\nenabled = true\nservers = ["s"]\n${body}\n}`,
        ],
        options,
      ).config;
      return [
        Client.GCInterval / 1e9,
        Client.GCMaxAllocs,
        Client.GCDiskUsageThreshold,
        Client.GCInodeUsageThreshold,
      ];
    };
    expect(limits("gc_max_allocs = 0")).to.eql([60, 50, 80, 70]);
    expect(limits("", { dev: true })).to.eql([60, 50, 99, 99]);
    expect(
      limits(
        'gc_interval = "5s"\ngc_max_allocs = 7\ngc_disk_usage_threshold = 92.5\ngc_inode_usage_threshold = 100',
      ),
    ).to.eql([5, 7, 92.5, 100]);
    expect(() => limits("gc_disk_usage_threshold = 101")).to.throw("gc_disk_usage_threshold");
  });

  it("has Nomad's limits on connections, which 0 lifts", () => {
    const limits = (body) => Object.values(load([SERVER, `limits {\n${body}\n}`]).config.Limits);
    expect(limits("")).to.eql([100, 100, 5e9, 5e9]);
    expect(limits('http_max_conns_per_client = 0\nrpc_handshake_timeout = "0"')).to.eql([0, 100, 5e9, 0]);
  });

  it("warns of TLS that lets in more than it seems to", () => {
    const files = 'ca_file = "a", cert_file = "b", key_file = "c"';
    const warnings = (body) => load([SERVER, `tls { ${files}, ${body} }`]).warnings.join();
    expect(warnings("rpc = true, verify_server_hostname = true")).to.equal("");
    expect(warnings("rpc = true, rpc_upgrade_mode = true")).to.include(
      "without a certificate are still let in",
    );
    expect(warnings("http = false")).to.include("TLS is off");
    expect(warnings('http = true, tls_min_version = "tls10"')).to.include("Nothing older than TLS 1.2");
  });

  describe("for telemetry", () => {
    const telemetry = (body) => load([`telemetry {\n${body}\n}`], { dev: true });

    it("publishes what the machine and its tasks use, unless told not to", () => {
      expect(telemetry("").config.Telemetry).to.include({
        PublishAllocationMetrics: true,
        PublishNodeMetrics: true,
      });
      const { config, warnings } = telemetry(
        "publish_node_metrics = false\npublish_allocation_metrics = false",
      );
      expect(config.Telemetry).to.include({ PublishAllocationMetrics: false, PublishNodeMetrics: false });
      expect(warnings).to.eql([]);
    });

    it("refuses a sink, and a filter that neither allows nor blocks", () => {
      for (const sink of ["statsd_address", "datadog_address", "circonus_api_token"])
        expect(() => telemetry(`${sink} = "x"`)).to.throw(`${sink} is not supported`);
      expect(() => telemetry('prefix_filter = ["", "nomad.raft"]')).to.throw(
        '"nomad.raft" must begin with "+"',
      );
    });
  });

  describe("for placement", () => {
    const client = (body) => load([`client {\n${body}\n}`], { dev: true }).config.Client;

    it("gathers host networks from every file", () => {
      const network = (name, body) => `client {\nhost_network "${name}" {\n${body}\n}\n}`;
      const { HostNetworks } = load([network("a", 'cidr = "fd00::/8"'), network("b", 'interface = "eth1"')], {
        dev: true,
      }).config.Client;
      expect(HostNetworks.map(({ Name }) => Name)).to.eql(["a", "b"]);
    });

    it("refuses a host network or a list of cores that makes no sense", () => {
      expect(() => client('host_network "a" {}')).to.throw("needs a cidr, an interface or both");
      for (const cidr of ["10.0.0.0", "10.0.0.0/33", "ten/8"])
        expect(() => client(`host_network "a" { cidr = "${cidr}" }`)).to.throw("is not a range of addresses");
      expect(() => client('reserved { cores = "3-1" }')).to.throw("is not a list of cores");
      expect(() => client('reservable_cores = "all"')).to.throw("is not a list of cores");
    });
  });

  describe("for scheduled snapshots", () => {
    const schedule = (body) => `server {\nsnapshot_schedule {\n${body}\n}\n}`;

    it("has none unless the block is there, and then needs nothing in it", () => {
      expect(load([SERVER]).config.Server.SnapshotSchedule).to.equal(null);
      expect(load([SERVER, schedule("")]).config.Server.SnapshotSchedule).to.eql({
        Interval: hours(1),
        Retain: 24,
        Folder: "",
      });
    });

    it("refuses to keep none, a forgotten unit, and a folder that is relative or missing", () => {
      expect(() => load([SERVER, schedule("retain = 0")])).to.throw("retain");
      expect(() => load([SERVER, schedule("interval = 30")])).to.throw("interval");
      expect(() => load([SERVER, schedule('folder = "backups"')])).to.throw("must be an absolute path");
      expect(() => load([schedule("")], { dev: true })).to.throw("Scheduled snapshots need a folder");
    });
  });

  describe("in dev mode", () => {
    it("is a server and a client on loopback, with raw_exec and no data folder", () => {
      const { config, warnings } = load([], { dev: true });
      expect(config).to.include({
        DevMode: true,
        DataDir: "",
        NodeName: "box",
        Region: "global",
        Datacenter: "dc1",
      });
      expect(config.Server).to.include({ Enabled: true, BootstrapExpect: 1 });
      expect(config.Client).to.include({ Enabled: true, NetworkInterface: "lo0" });
      const loopback = { http: "127.0.0.1:4646", rpc: "127.0.0.1:4647", serf: "127.0.0.1:4648" };
      expect(addressesOf(config)).to.eql({
        bind: loopback,
        advertise: loopback,
        dns: ["127.0.0.1:4649"],
        peers: [],
        servers: [],
      });
      expect([isRawExecEnabled(config), warnings]).to.eql([true, []]);
    });

    it("gives way to files", () => {
      const { config } = load(['ports { http = 5646 }\nplugin "raw_exec" { config { enabled = false } }'], {
        dev: true,
      });
      expect([addressesOf(config).bind.http, isRawExecEnabled(config)]).to.eql(["127.0.0.1:5646", false]);
    });
  });

  describe("as people write it", () => {
    const hcl = `
      data_dir = "/data"
      log_level = "warn"
      server {
        enabled = true
        bootstrap_expect = 3
        heartbeat_grace = "1h"
        raft_snapshot_threshold = 100
        server_join {
          retry_join = ["a", "b:5648"]
          retry_interval = "1s"
        }
      }
      client {
        enabled = true
        meta { "rack.id" = "7" }
        reserved { memory = 256 }
      }
      plugin "raw_exec" {
        config { enabled = true }
      }`;
    const json = {
      data_dir: "/data",
      log_level: "warn",
      server: {
        enabled: true,
        bootstrap_expect: 3,
        heartbeat_grace: "1h",
        raft_snapshot_threshold: 100,
        server_join: { retry_join: ["a", "b:5648"], retry_interval: "1s" },
      },
      client: [{ enabled: true, meta: { "rack.id": "7" }, reserved: { memory: 256 }, node_class: null }],
      plugin: [{ raw_exec: [{ config: [{ enabled: true }] }] }],
      consul: [],
    };
    const hcl1 = `
      "data_dir" = "/data"  Log_Level = "warn"
      server = { enabled = "True", bootstrap_expect = "3", retry_join = ["a"], retry_interval = "1s" }
      server { heartbeat_grace = "1h", raft_snapshot_threshold = 100, retry_join = ["b:5648",] }
      client { enabled = 1, meta = { rack.id = 7 }, reserved = { memory = 256 }, options { "driver.raw_exec.enable" = "1" } }`;

    for (const [how, text] of Object.entries({
      HCL: hcl,
      "HCL in UTF-16 with CRLF": Buffer.from(`\uFEFF${hcl.replaceAll("\n", "\r\n")}`, "utf16le"),
      "HCL1's older habits": hcl1,
      JSON: JSON.stringify(json),
    })) {
      it(`is read from ${how}`, () => {
        const { config, warnings } = load([text]);
        expect(config.Server).to.include({
          Enabled: true,
          BootstrapExpect: 3,
          HeartbeatGrace: hours(1),
          RaftSnapshotThreshold: 100,
        });
        expect([config.Server.ServerJoin.RetryInterval, addressesOf(config).peers]).to.eql([
          seconds(1),
          ["a:4648", "b:5648"],
        ]);
        expect([config.Client.Meta, config.Client.Reserved.MemoryMB]).to.eql([{ "rack.id": "7" }, 256]);
        expect([logSettingsOf(config), isRawExecEnabled(config), warnings]).to.eql([
          { level: "warn", json: false },
          true,
          [],
        ]);
      });
    }

    it("may turn off what drover lacks", () => {
      const { config, warnings } = load([
        SERVER,
        `disable_update_check = true
         limits { http_max_conns_per_client = 0, rpc_max_conns_per_client = 0 }
         consul { auto_advertise = false, server_auto_join = false, client_auto_join = false }
         acl { enabled = false } tls { http = "false" } vault { enabled = false } ui { enabled = false }`,
      ]);
      expect([isRawExecEnabled(config), warnings]).to.eql([false, []]);
    });
  });

  describe("from several sources", () => {
    it("takes a folder's files by name, and paths in the order given", () => {
      write("d/b.json", '{"name": "b", "region": "b"}');
      write("d/a.hcl", `${SERVER}\nname = "a" region = "a" datacenter = "a"`);
      for (const other of ["c.hcl~", ".#c.hcl", "notes.txt", "old.hcl/c.hcl"]) write(`d/${other}`, "?");
      const { config } = loadAgentConfig({
        paths: [join(folder, "d"), write("0.conf", 'name = "last"')],
        machine,
      });
      expect(config).to.include({ Datacenter: "a", Region: "b", NodeName: "last" });
      expect(config.Files).to.eql(["d/a.hcl", "d/b.json", "0.conf"].map((name) => join(folder, name)));
    });

    it("merges blocks and maps, adds up servers, and replaces server_join's lists", () => {
      const client = (n, rest) =>
        `client { servers = ["s${n}"], server_join { retry_join = ["j${n}"] }, ${rest} }`;
      const { config } = load([
        `data_dir = "/data"\n${client(1, 'enabled = true, meta { a = 1, "__proto__" = 1 }')}\nplugin "raw_exec" { config { enabled = true } }`,
        `${client(2, "meta { a = 2 }")}\nplugin "raw_exec" {}`,
      ]);
      expect(addressesOf(config).servers).to.eql(["s1:4647", "s2:4647", "j2:4647"]);
      expect([JSON.stringify(config.Client.Meta), isRawExecEnabled(config)]).to.eql([
        '{"a":"2","__proto__":"1"}',
        true,
      ]);
    });

    it("puts flags last, and ignores those that were left out", () => {
      const flags = {
        client: true,
        server: false,
        node: "flag",
        dc: "",
        servers: "a:1, b",
        meta: ["k=v=w"],
        "bootstrap-expect": 3,
        "retry-join": ["c"],
        join: ["d"],
        "log-json": true,
      };
      const { config } = load([SERVER, 'name = "file" datacenter = "file" client { meta { own = 1 } }'], {
        flags,
      });
      expect(config).to.include({ NodeName: "flag", Datacenter: "file", LogJson: true });
      expect(config.Server).to.include({ Enabled: true, BootstrapExpect: 3 });
      expect(config.Client).to.deep.include({ Enabled: true, Meta: { own: "1", k: "v=w" } });
      expect(addressesOf(config)).to.deep.include({
        servers: ["a:1", "b:4647"],
        peers: ["c:4648", "d:4648"],
      });
    });
  });

  describe("gives addresses", () => {
    const addresses = (text, sources) => addressesOf(load([SERVER, text], sources).config);

    it("that advertise the machine's private one in place of a wildcard", () => {
      const { bind, advertise } = addresses("");
      expect([bind.rpc, advertise.rpc]).to.eql(["0.0.0.0:4647", "10.0.0.5:4647"]);
    });

    it("for each listener by itself", () => {
      const { bind, advertise } = addresses(
        'bind_addr = "[fd00::1]" addresses { http = "127.0.0.1" } ports { rpc = 1 } advertise { rpc = "a", serf = "b:2" }',
      );
      expect(bind).to.eql({ http: "127.0.0.1:4646", rpc: "[fd00::1]:1", serf: "[fd00::1]:4648" });
      expect(advertise).to.eql({ http: "127.0.0.1:4646", rpc: "a:1", serf: "b:2" });
    });

    it("that are never public, or a local bridge's, unasked", () => {
      expect(() =>
        addresses('advertise { http = "a" }', { machine: { ...machine, interfaces: publicOnly } }),
      ).to.throw(
        "This machine has no private address to advertise. Set bind_addr, or set rpc, serf in an advertise block.",
      );
    });
  });

  describe("is refused", () => {
    for (const [text, message] of Object.entries({
      'data_dri = "/x"':
        '1:1: There is no "data_dri" in agent.\n  1 | data_dri = "/x"\n    | ^^^^^^^^\nDid you mean "data_dir"?',
      'data_dir = "data"': '1:1: "data" must be an absolute path.',
      'log_level = "loud"': '1:1: "loud" is not a log level',
      'acl { token_min_expiration_ttl = "48h" }': "1:7: It is above token_max_expiration_ttl.",
      'tls { tls_min_version = "1.2" }': "1:7: ",
      'tls { tls_cipher_suites = "TLS_RSA_WITH_RC4_128_SHA" }':
        '1:7: "TLS_RSA_WITH_RC4_128_SHA" is not a supported cipher suite',
      'tls { rpc = true, cert_file = "c" }': "1:7: TLS needs ca_file and key_file.",
      "tls { verify_https_client = true }": "1:7: No caller would be verified.",
      "tls { verify_server_hostname = true }": "1:7: No agent would be verified.",
      'server { encrypt = "key" }': "1:10: It must be 16, 24 or 32 bytes in base64",
      "limits { http_max_conns_per_client = -1 }": "1:10: ",
      "limits { rpc_handshake_timeout = 5 }": "1:10: It must be 0, or a duration of at least 1ms",
      'client { options { "user.denylst" = "root" } }': '1:20: Option "user.denylst" is not supported',
      'client { options { "driver.raw_exec.enable" = "yes" } }':
        "1:20: driver.raw_exec.enable must be true or false",
      'plugin "raw_exec" { config { denied_host_uids = "9-1" } }': "1:30: denied_host_uids must list IDs",
      'plugin "podman" {}\nclient { enabled = true }':
        '1:8: Plugin "podman" is not built in, and "/data/plugins" has no executable file of that name.',
      'plugin "../sh" {}': '1:8: "../sh" cannot name a plugin',
      'plugin "raw_exec" { args = ["-v"] }': "1:21: raw_exec is built in, and takes no arguments.",
      'plugin "nomad-driver-ecs" { config { clutser = "a" } }': '1:38: There is no field "clutser"',
      'plugin_dir = "plugins"': '1:1: "plugins" must be an absolute path.',
      'client { host_volume "a" { path = "a" } }': '1:28: "a" must be an absolute path.',
      'client { bridge_network_subnet = "10.0.0.0" }': '1:10: "10.0.0.0" is not a range of IPv4 addresses',
      "client { no_host_uuid = false }": "1:10: no_host_uuid other than true is not supported",
      "server { heartbeat_grace = 30 }": "1:10: heartbeat_grace must be at least 1ms, not 30ns.",
      "server { raft_multiplier = 11 }": "1:10: raft_multiplier must be between [1, 10], not 11.",
      "autopilot { enable_redundancy_zones = true }": "1:13: enable_redundancy_zones is not supported",
      "server { raft_protocol = 4 }": "1:10: raft_protocol must be between [2, 3], not 4.",
      'client { reserved { reserved_ports = "9-1" } }': '1:21: "9-1" is not a list of ports',
      "client { min_dynamic_port = 40000 }":
        "1:1: min_dynamic_port (40000) is above max_dynamic_port (32000).",
      "ports { http = 4647 }": "1:1: http and rpc cannot share port 4647.",
      'bind_addr = "10.0.0.1:80"': '1:1: "10.0.0.1:80" cannot have a port here.',
      'bind_addr = "{{ GetInterfaceIP `eth9` }}"':
        "1:1: The template must give exactly one, and gave nothing. This machine has eth0 8.1.2.3/24, eth1 10.0.0.5/24",
      'advertise { rpc = "{{ GetInterfaceIP `eth9` }}:4647" }':
        "1:13: The template must give exactly one, and gave nothing",
      'bind_addr = "{{ GetInterfaceIPs `eth` }}"':
        '1:1: The template must give exactly one, and gave "8.1.2.3 10.0.0.5"',
      'bind_addr = "{{ GetPrivateIP }}:80"': '1:1: "10.0.0.5:80" cannot have a port here',
      'bind_addr = "{{ GetPrivateIp }}"':
        '1:1: In the template, at line 1, column 4: function "GetPrivateIp" not defined. Did you mean "GetPrivateIP"?',
      'advertise { rpc = "0.0.0.0" }': '1:13: "0.0.0.0" cannot be advertised.',
      'client { servers = ["a", "http://b"] }': '1:26: "http://b" is not an address.',
      'client { servers = ["a,b"] }': '1:21: "a,b" must be a single address.',
      'server { retry_join = ["provider=aws tag_key=a"] }': "1:24: Cloud auto-join is not supported",
      "server { enabled = false }": "1:10: The agent is neither a server nor a client.",
    })) {
      it(`at the line ${text}`, () => {
        expect(() => load([SERVER, text])).to.throw(`1.hcl:${message}`);
      });
    }

    for (const [flags, message] of [
      [{}, "The agent is neither a server nor a client."],
      [{ server: true }, "The agent needs a folder for its data. Set data_dir, or pass -data-dir."],
      [{ client: true, "data-dir": "/data" }, "The client has no server to call."],
      [{ "data-dir": "here" }, '"here" must be an absolute path.\n  1 | -data-dir=here'],
      [{ meta: ["rack"] }, "-meta takes key=value."],
    ]) {
      it(`with the flags ${JSON.stringify(flags)}`, () => {
        expect(() => load([], { flags })).to.throw(message);
      });
    }

    it("even if a later file takes back a restriction", () => {
      expect(() =>
        load([SERVER, "client { no_host_uuid = false }", "client { no_host_uuid = true }"]),
      ).to.throw("1.hcl:1:10: no_host_uuid other than true is not supported");
    });

    it("without quoting a secret", () => {
      const texts = [
        'server { encrypt = "hunter2" }',
        'vault { token = "hunter2", name = "other" }',
        '{"consul":{"token":"hunter2","timeout":"x"}}',
      ];
      for (const attempt of [
        ...texts.map((text) => () => load([SERVER, text])),
        () => load([SERVER], { flags: { encrypt: "hunter2" } }),
      ])
        expect(attempt).to.throw("*******").and.to.have.property("message").that.does.not.include("hunter2");
    });

    it("for the mistakes of every file at once", () => {
      expect(() => load(["a = 1", "b {"])).to.throw(
        /0\.hcl:1:1: There is no "a".*1\.hcl:1:3: This "{" is never closed/s,
      );
    });

    it("for a path that is not there", () => {
      const path = join(folder, "gone");
      expect(() => loadAgentConfig({ paths: [path] })).to.throw(
        `Cannot read configuration from "${path}": there is no such file or folder.`,
      );
    });
  });

  describe("earns one warning", () => {
    for (const [text, message] of Object.entries({
      "server { protocol_version = 2 }": "1:10: protocol_version has no effect in drover.",
      "server { raft_protocol = 2 }": "1:10: Version 2 is deprecated, and behaves as 3.",
      "client { server_join { retry_max = 3 } }": "1:24: retry_max has no effect in drover.",
      "disable_update_check = false": "1:1: disable_update_check other than true has no effect in drover.",
      'server { bootstrap_expect = 4, retry_join = ["a"] }':
        "1:10: 4 servers survive no more failures than 3.",
      "server { enabled = true, bootstrap_expect = 3 }": "1:10: This server knows no other",
      'server { enabled = false, retry_join = ["a"] } client { enabled = true, servers = ["a"] }':
        "1:1: This agent is not a server",
    })) {
      it(`for ${text}`, () => {
        const { warnings } = load([SERVER, text]);
        expect(warnings).to.have.length(1);
        expect(warnings[0]).to.include(`1.hcl:${message}`);
      });
    }

    it("for an empty folder", () => {
      expect(loadAgentConfig({ paths: [folder], dev: true }).warnings).to.eql([
        `"${folder}" holds no .hcl or .json files.`,
      ]);
    });
  });
});

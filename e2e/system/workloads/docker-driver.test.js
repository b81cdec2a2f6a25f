// The docker driver's own promises, kept against a real daemon.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { millis, seconds, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { Bench, nameOf, outputOf } from "./support/docker-bench.js";
import { ACCOUNT } from "./support/docker-registry.js";

const IDLE = "trap 'exit 0' TERM; echo up; sleep 600 & wait";
const awaitFile = (name) => `until [ -e /local/${name} ]; do sleep 0.05; done`;
const touch = (spec, name) => writeFileSync(join(spec.paths.local, name), "");
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => `${from + i}\n`).join("");

describe("the docker driver", () => {
  const bench = new Bench();
  const { docker, registry } = bench;
  const recover = (spec, handle, driver = bench.driver()) =>
    driver.recover({ runId: spec.runId, handle, watcher: spec }, bench.signal);
  const refusal = async (spec, driver = bench.driver()) => rejection(driver.start(await spec, bench.signal));
  const prints = (spec, wanted) =>
    until(`the task to print ${wanted}`, () => outputOf(spec).includes(wanted));

  /** Starts a task, and watches it as the client would. */
  async function launch(spec, driver = bench.driver()) {
    const run = await driver.start(spec, bench.signal);
    const exit = run.wait(bench.signal);
    exit.catch(() => {});
    return { run, exit };
  }

  before(() => bench.start());
  afterEach(() => bench.endTest());
  after(() => bench.stop());

  describe("running a task", () => {
    after(() => docker.removeContainers());

    it("gives it its options, folders and environment, and Nomad's name and labels", async () => {
      const script = `echo $A $(id -u) $(id -G) $PWD $(hostname) $(ulimit -n) $(cat /proc/sys/net/core/somaxconn)
        touch /alloc/a /local/b /secrets/c /scratch/d; cat /volume/v; touch /volume/w /tmp/e; exit 3`;
      const volume = join(bench.root, "volume");
      mkdirSync(volume, { mode: 0o777 });
      writeFileSync(join(volume, "v"), "from the host\n");
      const config = {
        entrypoint: ["sh", "-c"],
        command: script,
        args: [],
        work_dir: "/local",
        hostname: "box",
        group_add: ["77"],
        ulimit: [{ nofile: "123:456" }],
        sysctl: { "net.core.somaxconn": 321 },
        labels: { team: "blue", "drover.run": "forged" },
        mount: { type: "tmpfs", target: "/scratch", tmpfs_options: { mode: 0o777 } },
        readonly_rootfs: true,
        init: true,
      };
      const mounts = [
        { hostPath: volume, taskPath: "/volume", isReadOnly: true, propagation: "private", selinuxLabel: "" },
      ];
      const spec = await bench.spec("", config, { env: { A: "a=b" }, user: "12:34", mounts });
      const { exit } = await launch(spec, bench.driver({ extra_labels: ["task*"] }));
      expect(await exit).to.include({ exitCode: 3, signal: 0 });
      expect(outputOf(spec)).to.equal("a=b 12 34 77 /local box 123 321\nfrom the host\n");
      expect(outputOf(spec, "stderr")).to.match(
        /^touch: \/volume\/w: Read-only.*\ntouch: \/tmp\/e: Read-only.*\n$/,
      );
      const { shared, local, secrets } = spec.paths;
      expect([`${shared}/a`, `${local}/b`, `${secrets}/c`].map(existsSync)).to.eql([true, true, true]);
      expect((await docker.inspect(nameOf(spec))).Config.Labels)
        .to.include({
          team: "blue",
          "drover.run": spec.runId,
          "com.hashicorp.nomad.alloc_id": spec.allocationId,
          "com.hashicorp.nomad.task_name": "main",
          "com.hashicorp.nomad.task_group_name": "g",
        })
        .and.not.have.property("com.hashicorp.nomad.job_id");
    });

    it("passes on the daemon's warnings", async () => {
      const spec = await bench.spec("", { image: await registry.publish("foreign:1", {}, "s390x") });
      await bench.complete(spec);
      expect(spec.told.join("\n")).to.match(/^Docker warns: .*linux\/s390x/m);
    });

    it("makes one container of repeated starts, and finds it with no handle", async () => {
      const spec = await bench.spec(`echo once; ${awaitFile("go")}; exit 4`, {}, { taskName: "an odd name" });
      expect(await recover(spec)).to.equal(undefined);
      const driver = bench.driver();
      await Promise.all([driver.start(spec, bench.signal), driver.start(spec, bench.signal)]);
      await bench.driver().start(spec, bench.signal);
      touch(spec, "go");
      const found = await recover(spec);
      expect(await found.wait(bench.signal)).to.include({ exitCode: 4 });
      expect(outputOf(spec)).to.equal("once\n");
      await found.signal("SIGHUP");
      await found.destroy();
      await found.destroy();
      expect(await recover(spec, found.handle)).to.equal(undefined);
    });

    it("says that the outcome is unknown when the answer to a start is lost", async () => {
      const endpoint = await bench.tap((line, { near, far }) => {
        if (line.includes("/start")) far.prependOnceListener("data", () => near.destroy());
      });
      const spec = await bench.spec("exit 8");
      expect(await refusal(spec, bench.driver({ endpoint }))).to.include({ code: "outcome-unknown" });
      expect(await (await recover(spec)).wait(bench.signal)).to.include({ exitCode: 8 });
    });

    it("clears away a container that was created and never started", async () => {
      const spec = await bench.spec("");
      const labels = ["--label", `drover.run=${spec.runId}`, "--label", "drover.role=task"];
      await docker.cli("create", "--name", "unborn", ...labels, bench.image);
      expect(await recover(spec)).to.equal(undefined);
      expect(await docker.containers()).to.not.include("unborn");
    });

    it("does not count it against a task that the machine went down under it", async () => {
      const spec = await bench.spec("echo last words; exit 255");
      const { handle } = await bench.driver().start(spec, bench.signal);
      await docker.cli("wait", nameOf(spec));
      expect(await recover(spec, handle)).to.not.equal(undefined);
      expect(await recover(spec, { ...handle, state: Buffer.from('{"bootId":"earlier"}') })).to.equal(
        undefined,
      );
      expect(outputOf(spec)).to.equal("last words\n");
    });

    it("fails for good, and leaves nothing, when the command does not exist", async () => {
      const spec = await bench.spec("", { command: "nonesuch" });
      expect(await refusal(spec))
        .to.include({ code: "invalid" })
        .and.have.property("message")
        .that.includes("nonesuch");
      expect(await docker.containers()).to.not.include(nameOf(spec));
    });

    it("passes on signals, stops with the image's own, and kills after the timeout", async () => {
      const image = await registry.publish("stubborn:1", { StopSignal: "SIGUSR1" });
      const script = "trap 'echo hup' HUP; trap 'echo usr1' USR1; echo up; while :; do sleep 0.05; done";
      const spec = await bench.spec(script, { image });
      const { run, exit } = await launch(spec);
      await prints(spec, "up");
      await run.signal("SIGHUP");
      await prints(spec, "hup");
      const stopped = run.stop({ killSignal: undefined, timeout: seconds(600) }, bench.signal);
      await prints(spec, "usr1");
      await run.stop({ killSignal: "SIGCONT", timeout: millis(50) }, bench.signal);
      await stopped;
      expect(await exit).to.include({ exitCode: 137, signal: 9, isOutOfMemory: false });
      expect(await run.usage()).to.equal(undefined);
    });

    it("holds it to its limits, measures it, and moves it to other cores", async () => {
      const resources = { cpuMhz: 250, cores: [0], memoryMiB: 32, memoryLimitMiB: 48 };
      const spec = await bench.spec(
        "echo up; while :; do :; done",
        { cpu_hard_limit: true, pids_limit: 9 },
        { resources },
      );
      const { run } = await launch(spec);
      const { HostConfig, State } = await docker.inspect(nameOf(spec));
      expect(HostConfig).to.include({
        Memory: 48 << 20,
        MemoryReservation: 32 << 20,
        CpuShares: 250,
        CpuQuota: 25_000 * cpus().length,
        PidsLimit: 9,
      });
      const cores = () =>
        /Cpus_allowed_list:\s*(.*)/.exec(readFileSync(`/proc/${State.Pid}/status`, "utf8"))[1];
      expect(cores()).to.equal("0");
      await run.moveTo([cpus().length - 1]);
      expect(cores()).to.equal(String(cpus().length - 1));
      const usage = await until("it to be throttled", async () => {
        const now = await run.usage();
        return now.throttledPeriods > 0 && now.userMs > 0 && now;
      });
      expect(usage.totalBytes).to.be.within(1, 48 << 20);
      await run.stop({ killSignal: "SIGKILL", timeout: seconds(5) }, bench.signal);
      await run.moveTo([0]);
    });

    it("publishes a task's own ports where port_map says, and tells it so", async () => {
      const ports = [
        { Label: "web-1", HostIP: "127.0.0.1", Value: await freePort(), To: 0, Task: "main" },
        { Label: "admin", HostIP: "127.0.0.1", Value: await freePort(), To: 0, Task: "main" },
        { Label: "unlisted", HostIP: "127.0.0.1", Value: await freePort(), To: 0 },
      ];
      const script =
        "cd /tmp; (echo $NOMAD_PORT_web_1; cat /etc/resolv.conf) >index.html; exec httpd -f -p 80";
      const network = { ports, dns: { Servers: ["10.200.0.53"], Searches: ["inner"], Options: [] } };
      const spec = await bench.spec(
        script,
        { network_mode: "", port_map: [{ "web-1": 80, ghost: 1 }] },
        { network },
      );
      await launch(spec);
      const page = await until("the page", async () =>
        (await fetch(`http://127.0.0.1:${ports[0].Value}`)).text(),
      );
      expect(page).to.match(/^80\n/).and.include("nameserver 10.200.0.53").and.include("search inner");
      const { PortBindings } = (await docker.inspect(nameOf(spec))).HostConfig;
      expect(PortBindings).to.have.all.keys(
        "80/tcp",
        "80/udp",
        `${ports[1].Value}/tcp`,
        `${ports[1].Value}/udp`,
      );
      expect(spec.told).to.eql(['port_map publishes nothing for "ghost": there is no such port']);
      expect((await refusal(bench.spec("", { ports: ["db"] }))).message).to.include('ports names "db"');
    });

    it("gives it its aliases and addresses on a network of Docker's", async () => {
      await docker.cli("network", "create", "--subnet", "10.8.0.0/24", "lan");
      const config = {
        network_mode: "lan",
        network_aliases: ["db"],
        ipv4_address: "10.8.0.7",
        mac_address: "02:00:00:00:00:07",
      };
      const { stdout } = await bench.complete(
        await bench.spec("ip addr; nslookup -type=a db. 127.0.0.11", config),
      );
      expect(stdout)
        .to.include("02:00:00:00:00:07")
        .and.match(/Name:\sdb\.?\nAddress: 10\.8\.0\.7/);
      await docker.cli("network", "rm", "lan");
    });

    it("puts it in its group's namespace, by a holder that keeps no rights and goes with the run", async () => {
      execFileSync("sh", [
        "-ec",
        "ip netns add group; ip -n group link set lo up; ip -n group addr add 10.9.9.9/32 dev lo",
      ]);
      const namespace = { path: "/run/netns/group", address: "10.9.9.9", hostname: "ours" };
      const dns = { Servers: ["10.200.0.53"], Searches: [], Options: ["ndots:2"] };
      const script = `httpd -p 80 && ip -o addr; hostname; cat /etc/hosts /etc/resolv.conf; ${IDLE}`;
      const config = { network_mode: "", extra_hosts: ["db:10.1.1.1"] };
      const spec = await bench.spec(script, config, { network: { namespace, dns }, user: "1000" });
      const { run } = await launch(spec);
      await prints(spec, "up\n");
      for (const line of [
        /inet 10\.9\.9\.9/,
        /^ours$/m,
        /^10.9.9.9\sours$/m,
        /^10.1.1.1\sdb$/m,
        /^nameserver 10.200.0.53$/m,
        /ndots:2/,
      ])
        expect(outputOf(spec)).to.match(line);
      const holder = `drover-network-${spec.runId}`;
      const status = readFileSync(`/proc/${(await docker.inspect(holder)).State.Pid}/status`, "utf8");
      expect(status)
        .to.match(/Uid:\s65534/)
        .and.match(/CapPrm:\s0+\n/)
        .and.match(/CapBnd:\s0+\n/);
      expect(await run.usage()).to.have.property("rssBytes");
      await run.stop({ killSignal: undefined, timeout: seconds(5) }, bench.signal);
      await (await recover(spec)).destroy();
      expect(await docker.containers())
        .to.not.include(holder)
        .and.not.include(nameOf(spec));
      execFileSync("ip", ["netns", "delete", "group"]);
    });

    it("says why it cannot enter a namespace", async () => {
      const namespace = { path: "/etc/hostname", address: "", hostname: "" };
      const spec = await bench.spec("", { network_mode: "" }, { network: { namespace } });
      expect((await refusal(spec)).message).to.include("cannot enter the group's network: nsenter");
      expect(await docker.containers()).to.not.include(`drover-network-${spec.runId}`);
    });
  });

  describe("commands in a task", () => {
    let spec, run;
    const exec = (script, hasTerminal = false, signal = bench.signal) =>
      run.exec({ argv: ["sh", "-c", script], hasTerminal, spec }, signal);
    const outcome = async (execution) => [
      ...(await Promise.all([text(execution.stdout), text(execution.stderr)])),
      await execution.exitCode(),
    ];
    before(async () => {
      spec = await bench.spec(IDLE, {}, { env: { WHO: "me" }, user: "12" });
      run = await bench.driver().start(spec, bench.signal);
    });
    after(() => run.destroy());

    it("run as the task does, with their input, both outputs and their exit code", async () => {
      const execution = await exec("cat; echo $WHO $(id -u) >&2; exit 5");
      const input = numbers(1, 100_000);
      execution.stdin.end(input);
      expect(await outcome(execution)).to.eql([input, "me 12\n", 5]);
    });

    it("have a terminal, which can be resized", async () => {
      const execution = await exec("read x; cat; stty size >&2", true);
      await execution.resize({ rows: 33, columns: 111 });
      execution.stdin.end("\n");
      expect(await outcome(execution)).to.eql(["\r\n33 111\r\n", "", 0]);
      await execution.resize({ rows: 1, columns: 1 });
    });

    it("are killed, with their children, when they are aborted", async () => {
      const impatient = new AbortController();
      const execution = await exec("sleep 777 & touch /local/began; wait", false, impatient.signal);
      await until("it to begin", () => existsSync(join(spec.paths.local, "began")));
      impatient.abort();
      expect(await outcome(execution)).to.eql(["", "", 137]);
      await until("its child to go", async () => !(await docker.cli("top", nameOf(spec))).includes("777"));
    });

    it("end with the task", async () => {
      const execution = await exec("touch /local/again; sleep 600");
      await until("it to begin", () => existsSync(join(spec.paths.local, "again")));
      await run.stop({ killSignal: undefined, timeout: seconds(5) }, bench.signal);
      expect(await outcome(execution)).to.eql(["", "", 137]);
      execution.stdin.end("too late");
      expect(await rejection(exec("true"))).to.include({ code: "conflict" });
    });
  });

  describe("logs", () => {
    for (const tty of [false, true]) {
      it(`are whole after many changes of reader, ${tty ? "with" : "without"} a terminal`, async () => {
        const script = `for i in $(seq 0 19); do
            seq $((i * 500 + 1)) $((i * 500 + 500)); head -c 40000 /dev/zero | tr '\\0' x; echo; sleep 0.03
            ${tty ? "" : "echo $i >&2"}
          done; printf end`;
        const spec = await bench.spec(script, { tty });
        await bench.driver().start(spec, bench.signal);
        for (let patienceMs = 10, exit; !exit; patienceMs += 10)
          exit = await (await recover(spec)).wait(AbortSignal.timeout(patienceMs)).catch(() => undefined);
        const rounds = Array.from(
          { length: 20 },
          (_, i) => `${numbers(i * 500 + 1, i * 500 + 500)}${"x".repeat(40_000)}\n`,
        );
        const whole = `${rounds.join("")}end`;
        expect(outputOf(spec) === (tty ? whole.replaceAll("\n", "\r\n") : whole), "the same text").to.equal(
          true,
        );
        expect(outputOf(spec, "stderr")).to.equal(tty ? "" : numbers(0, 19));
      });
    }

    it("are whole across Docker's rotations, at which its own following repeats and skips lines", async () => {
      const script =
        "sleep 0.2; for i in $(seq 0 59); do seq $((i * 500 + 1)) $((i * 500 + 500)); sleep 0.01; done; seq 30001 60000";
      const spec = await bench.spec(script, {
        logging: { config: { "max-size": "500k", "max-file": "20" } },
      });
      const { stdout } = await bench.complete(spec);
      expect(stdout.split("\n").findIndex((line, i) => line !== String(i + 1))).to.equal(60_000);
    });

    it("keep within the task's limits, whatever Docker keeps", async () => {
      const logs = { maxFiles: 2, maxFileBytes: 1000 };
      const spec = await bench.spec("seq 1000", { logging: { type: "local" } }, { logs });
      expect((await bench.complete(spec)).stdout).to.equal(numbers(1, 1000).slice(2000));
    });

    it("are not written through a link in the place of their folder", async () => {
      const outside = join(bench.root, "outside");
      mkdirSync(outside);
      const spec = await bench.spec(`mv /alloc/logs /alloc/old; ln -s ${outside} /alloc/logs; echo escaped`);
      const { exit } = await launch(spec);
      expect(await exit).to.include({ exitCode: 0 });
      expect(readdirSync(outside)).to.eql([]);
    });

    it("do not hold up a task whose logging driver keeps none", async () => {
      const spec = await bench.spec("echo unheard; exit 2", { logging: { type: "none" } });
      expect(await bench.complete(spec)).to.include({ exitCode: 2, stdout: "" });
    });
  });

  describe("the gates", () => {
    const closed = {
      allow_privileged: [
        { privileged: true },
        { pid_mode: "host" },
        { ipc_mode: "container:other" },
        { uts_mode: "host" },
        { userns_mode: "host" },
      ],
      allow_caps: [{ cap_add: ["CAP_NET_RAW"] }, { cap_add: ["all"] }],
      allow_runtimes: [{ runtime: "runsc" }],
      pids_limit: [{ pids_limit: 101 }],
      "volumes.enabled": [
        { volumes: ["/etc:/host"] },
        { volumes: ["local/../../..:/host:ro"] },
        { volumes: ["..:/all"] },
        { volumes: ["data:/data"], volume_driver: "local" },
        { mount: { type: "bind", source: "/etc", target: "/host" } },
        { mounts: [{ source: "data", target: "/data" }] },
      ],
    };
    for (const [setting, configs] of Object.entries(closed)) {
      it(`refuse what needs ${setting}, and name it`, async () => {
        for (const config of configs) {
          const { code, message } = await refusal(bench.spec("", config), bench.driver({ pids_limit: 100 }));
          expect(code, message).to.equal("invalid");
          expect(message).to.include(`see ${setting} `);
        }
      });
    }

    it("give the capabilities that are allowed, and no others", async () => {
      const capabilities = async (config, settings) =>
        (
          await bench.complete(
            await bench.spec("grep CapBnd /proc/self/status", config),
            bench.driver(settings),
          )
        ).stdout;
      expect(await capabilities({})).to.include("00000000a80405fb");
      const config = { cap_add: ["net_admin"], cap_drop: ["kill"] };
      expect(await capabilities(config, { allow_caps: ["chown", "kill", "net_admin"] })).to.include(
        "0000000000001001",
      );
    });

    it("let a task narrow its system calls with a seccomp profile among its files", async () => {
      const spec = await bench.spec("mkdir /tmp/x", { security_opt: ["seccomp=local/profile.json"] });
      expect((await refusal(spec)).message).to.include("cannot be read as a seccomp profile");
      const syscalls = [{ names: ["mkdir", "mkdirat"], action: "SCMP_ACT_ERRNO" }];
      writeFileSync(
        join(spec.paths.local, "profile.json"),
        JSON.stringify({ defaultAction: "SCMP_ACT_ALLOW", syscalls }),
      );
      expect((await bench.complete(spec)).stderr).to.include("not permitted");
    });

    it("open when they are told to", async () => {
      writeFileSync(join(bench.root, "note"), "host\n");
      const config = {
        pid_mode: "host",
        volumes: [`${bench.root}/note:/note:ro`],
        mount: { source: "named", target: "/named" },
        devices: [{ host_path: "/dev/zero", container_path: "/dev/nought" }],
      };
      const spec = await bench.spec(
        "cat /note; [ $$ != 1 ] && touch /named/x && head -c 1 /dev/nought",
        config,
      );
      const driver = bench.driver({ allow_privileged: true, volumes: { enabled: true } });
      expect(await bench.complete(spec, driver)).to.include({ exitCode: 0, stdout: "host\n\0" });
    });

    it("let a task bind what is in its allocation's folder, and leave no mount behind", async () => {
      const volumes = [
        "local/link:/a:ro",
        "local/new:/b",
        "../alloc/data/new:/c",
        "../alloc/data/file:/d:ro",
        "..:/e:ro",
      ];
      const spec = await bench.spec("cat /a /d /e/main/local/file; touch /b/x /c/y; echo >/d", { volumes });
      writeFileSync(join(spec.paths.local, "file"), "own\n");
      writeFileSync(join(spec.paths.shared, "data/file"), "shared\n");
      symlinkSync("file", join(spec.paths.local, "link"));
      const { stdout, stderr } = await bench.complete(spec);
      expect(stdout).to.equal("own\nshared\nown\n");
      expect(stderr).to.match(/^[^\n]*\/d: Read-only file system\n$/);
      expect([`${spec.paths.local}/new/x`, `${spec.paths.shared}/data/new/y`].map(existsSync)).to.eql([
        true,
        true,
      ]);
      expect(readFileSync("/proc/self/mounts", "utf8")).to.not.include(bench.root);
    });

    it("follow no planted link out of it", async () => {
      const planted = async (config, target = bench.root) => {
        const spec = await bench.spec("", config);
        symlinkSync(target, join(spec.paths.local, "link"));
        return (await refusal(spec)).message;
      };
      const stays = "does not stay in the allocation's folder";
      expect(await planted({ volumes: ["local/link:/x"] })).to.include(stays);
      expect(await planted({ volumes: ["local/link/new/deep:/x"] })).to.include(stays);
      expect(await planted({ volumes: ["local/link:/x"] }, join(bench.root, "absent"))).to.include(stays);
      expect(await planted({ mount: { type: "bind", source: "local/link", target: "/x" } })).to.include(
        stays,
      );
      expect(await planted({ image: "absent:1", load: "link" })).to.include("escapes the alloc directory");
      expect(await planted({ image: "absent:1", load: "../../../x.tar" })).to.include(
        "escapes the alloc directory",
      );

      const spec = await bench.spec("");
      rmSync(spec.paths.local, { recursive: true });
      symlinkSync(bench.root, spec.paths.local);
      expect((await refusal(spec)).message).to.include("replaced by a link");
    });

    it("bind the place that they judged, though a link takes its name meanwhile", async () => {
      const spec = await bench.spec("cat /x/which", { volumes: ["../alloc/data:/x"] });
      const [data, decoy] = [join(spec.paths.shared, "data"), join(bench.root, "decoy")];
      mkdirSync(decoy);
      writeFileSync(join(decoy, "which"), "outside");
      writeFileSync(join(data, "which"), "inside");
      const endpoint = await bench.tap((line) => {
        if (!line.includes("/containers/create")) return;
        renameSync(data, `${data}.old`);
        symlinkSync(decoy, data);
      });
      expect(await bench.complete(spec, bench.driver({ endpoint }))).to.include({ stdout: "inside" });
      expect(readFileSync(join(data, "which"), "utf8")).to.equal("outside");
    });
  });

  describe("images", () => {
    const fetchFor = async (config, driver = bench.driver()) => {
      const spec = await bench.spec("", config);
      await driver.prefetch(spec, bench.signal);
      return spec;
    };
    const pullsOf = (name) => registry.pulls.filter((pulled) => pulled === name).length;
    const isGone = (image) => until(`${image} to go`, async () => !(await docker.images()).includes(image));

    it("are pulled once for tasks that want them together, and again only if they may have moved", async () => {
      const [image, latest] = [await registry.publish("app:1"), await registry.publish("app:latest")];
      const driver = bench.driver();
      const specs = [await bench.spec("", { image }), await bench.spec("", { image })];
      await Promise.all(specs.map((spec) => driver.prefetch(spec, bench.signal)));
      expect((await fetchFor({ image })).told).to.eql([]);
      expect(pullsOf("app:1")).to.equal(1);
      expect((await fetchFor({ image, force_pull: true })).told).to.eql(["Downloading image"]);
      await fetchFor({ image: latest });
      await fetchFor({ image: latest.replace(":latest", "") });
      expect([pullsOf("app:1"), pullsOf("app:latest")]).to.eql([2, 2]);
    });

    it("are pulled with the credentials of a config file or a helper, which no error shows", async () => {
      await registry.publish("private:1");
      const config = { image: `${registry.locked}/private:1`, force_pull: true };
      const file = join(bench.root, "auth.json");
      const withFile = (content) => {
        writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
        return fetchFor(config, bench.driver({ auth: { config: file } }));
      };
      const helper = `#!/bin/sh
        [ "$1 $(cat)" = "get ${registry.locked}" ] || { echo ${ACCOUNT.password}; exit 3; }
        echo '{"Username": "${ACCOUNT.username}", "Secret": "${ACCOUNT.password}"}'`;
      writeFileSync(join(bench.root, "docker-credential-test"), helper, { mode: 0o755 });
      process.env.PATH += `:${bench.root}`;
      const helped = bench.driver({ auth: { helper: "test" } });

      await withFile({
        auths: {
          [`https://${registry.locked}/v2/`]: { auth: btoa(`${ACCOUNT.username}:${ACCOUNT.password}`) },
        },
      });
      await withFile({ auths: { [registry.locked]: {} }, credHelpers: { [registry.locked]: "test" } });
      await fetchFor(config, helped);
      const open = { ...config, image: `${registry.open}/private:1` };
      await fetchFor({ ...open, auth_soft_fail: true }, helped);

      const failures = [
        [await rejection(fetchFor(config)), "no basic auth credentials"],
        [await rejection(withFile("\n")), "no basic auth credentials"],
        [await rejection(fetchFor({ ...config, auth: { ...ACCOUNT, username: "other" } })), "unauthorized"],
        [await rejection(withFile(`{"auths": ${ACCOUNT.password}`)), "is not a JSON object"],
        [await rejection(fetchFor(open, helped)), "docker-credential-test failed (3)"],
      ];
      for (const [{ message }, cause] of failures)
        expect(message).to.include(cause).and.not.include(ACCOUNT.password);
    });

    it("report a slow pull less and less often, and give up on it", async () => {
      const image = await registry.publish("slow:1");
      const clock = {
        ...systemClock,
        after: (ms, callback) => systemClock.after(ms < 300_000 ? ms / 100 : ms, callback),
      };
      const resume = registry.stall();
      try {
        const spec = await bench.spec("", { image, image_pull_timeout: "100s" });
        expect((await refusal(spec, bench.driver({}, { clock }))).message).to.include(
          "1m40s (image_pull_timeout)",
        );
        expect(spec.told.length).to.be.within(2, 4);
        expect(spec.told.at(-1)).to.match(/^Docker image pull progress: Pulled \d\/\d layers/);
        const impatient = bench.driver({ pull_activity_timeout: "10s" }, { clock });
        expect((await rejection(fetchFor({ image }, impatient))).message).to.include(
          "(pull_activity_timeout)",
        );
      } finally {
        resume();
      }
    });

    it("are loaded from an archive among the task's files", async () => {
      const spec = await bench.spec("echo loaded", { image: "saved:1", load: "saved.tar" });
      await docker.cli("tag", bench.image, "saved:1");
      await docker.cli("save", "--output", join(spec.paths.local, "saved.tar"), "saved:1");
      await docker.cli("rmi", "saved:1");
      expect(await bench.complete(spec)).to.include({ stdout: "loaded\n" });
    });

    it("stay from prefetch to start, and are removed once unused, unless the machine had them before", async () => {
      const image = await registry.publish("passing:1");
      const [marker, claimed] = [await registry.publish("marker:1"), await registry.publish("claimed:1")];
      const twin = await registry.publish("twin:1", { Labels: { name: "busybox:1" } });
      const driver = bench.driver({ gc: { image_delay: "0s" } }, { state: "prompt" });
      await bench.tend(driver);
      const predecessor = await driver.start(await bench.spec("", { image }), bench.signal);
      const spec = await fetchFor({ image, force_pull: true }, driver);
      await predecessor.destroy();
      await bench.complete(await bench.spec("", { image: twin }), driver);
      const second = await fetchFor({ image: claimed }, driver);
      await docker.cli("tag", claimed, "mine:1");
      await bench.complete(second, driver);
      await bench.complete(await bench.spec("", { image: marker }), driver);
      await isGone(marker);
      expect(await docker.images()).to.include.members([image, twin, bench.image, claimed, "mine:1"]);

      await bench.complete({ ...spec, runId: "another" }, driver);
      expect(pullsOf("passing:1")).to.equal(2);
      await isGone(image);
    });

    it("are removed after gc.image_delay by the next agent, and not before", async () => {
      const image = await registry.publish("lingering:1");
      const settings = { gc: { image_delay: "1h", dangling_containers: { enabled: false } } };
      await bench.complete(await bench.spec("", { image }), bench.driver(settings, { state: "patient" }));
      const later = (aheadMinutes, waits = []) => {
        const now = () => systemClock.now() + aheadMinutes * 60e9;
        const after = (ms, callback) => (waits.push(ms), systemClock.after(ms, callback));
        return bench.tend(
          bench.driver(settings, { state: "patient", clock: { ...systemClock, now, after } }),
        );
      };
      const waits = [];
      await later(30, waits);
      await until("it to wait out the rest", () => waits.some((ms) => ms > 29 * 60e3 && ms <= 30 * 60e3));
      expect(await docker.images()).to.include(image);
      await later(61);
      await isGone(image);
    });
  });

  describe("strays", () => {
    it("are removed if they are this agent's, unknown to it and old enough", async () => {
      const [young, stray, known, others] = await Promise.all([1, 2, 3, 4].map(() => bench.spec(IDLE)));
      const reaper = (state, more) =>
        bench.driver({ gc: { dangling_containers: { period: "1s", ...more } } }, { state });
      const mine = reaper("mine", { creation_grace: "0s" });
      const [lenient, dry] = [reaper("lenient"), reaper("dry", { creation_grace: "0s", dry_run: true })];
      const starts = [
        [lenient, young],
        [mine, stray],
        [mine, known],
        [dry, others],
      ];
      await Promise.all(starts.map(([driver, spec]) => driver.start(spec, bench.signal)));
      await docker.cli(
        "create",
        "--name",
        "nomads",
        "--label",
        "com.hashicorp.nomad.alloc_id=1",
        bench.image,
      );
      for (const driver of [lenient, dry, mine]) await bench.tend(driver, (runId) => runId === known.runId);
      await until("the stray to go", async () => !(await docker.containers()).includes(nameOf(stray)));
      expect(await docker.containers()).to.include.members([...[young, known, others].map(nameOf), "nomads"]);
      await docker.removeContainers();
    });

    it("do not include the last container of a task, with gc.container off", async () => {
      const driver = bench.driver({ gc: { container: false } });
      const first = await bench.spec("echo again");
      await bench.complete(first, driver);
      expect(await docker.containers()).to.include(nameOf(first));
      expect(await bench.complete({ ...first, runId: "second" }, driver)).to.include({
        stdout: "again\nagain\n",
      });
    });
  });

  describe("when the daemon", () => {
    it("restarts, reports the exit that this caused, and never takes a daemon that is down for a task that is gone", async () => {
      const spec = await bench.spec("trap 'echo bye; exit 6' TERM; echo up; sleep 600 & wait");
      const driver = bench.driver();
      expect((await driver.fingerprint()).attributes).to.include({ "driver.docker.os_type": "linux" });
      const { run, exit } = await launch(spec, driver);
      await prints(spec, "up");
      await docker.halt();
      expect(await driver.fingerprint()).to.include({ health: "unhealthy" });
      expect(await rejection(recover(spec, run.handle))).to.include({ code: "unavailable" });
      await docker.start({ "live-restore": true });
      expect(await exit).to.include({ exitCode: 6 });
      expect(outputOf(spec)).to.equal("up\nbye\n");
      expect(await driver.fingerprint()).to.include({ health: "healthy" });
    });

    it("restarts with live-restore, goes on watching with no line lost or repeated", async () => {
      const script = `seq 1 100; ${awaitFile("down")}; seq 101 200; touch /local/said; ${awaitFile("up")}; seq 201 300; ${awaitFile("end")}; exit 7`;
      const spec = await bench.spec(script);
      const { exit } = await launch(spec);
      await prints(spec, "100\n");
      await docker.halt();
      touch(spec, "down");
      await until("it to print unheard", () => existsSync(join(spec.paths.local, "said")));
      await docker.start({ "live-restore": true });
      touch(spec, "up");
      await prints(spec, "300\n");
      touch(spec, "end");
      expect(await exit).to.include({ exitCode: 7 });
      expect(outputOf(spec)).to.equal(numbers(1, 300));
    });

    it("asks for a certificate, shows its own and checks the daemon's", async () => {
      const certify = (name) => {
        const [cert, key] = [join(bench.root, `${name}.pem`), join(bench.root, `${name}.key`)];
        const flags = `req -x509 -nodes -newkey ed25519 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
        execFileSync("openssl", [...flags.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
        return { cert, key };
      };
      const [daemon, agent] = [certify("daemon"), certify("agent")];
      const endpoint = `tcp://127.0.0.1:${await freePort()}`;
      await docker.halt();
      await docker.start({
        hosts: [docker.endpoint, endpoint],
        tlsverify: true,
        tlscacert: agent.cert,
        tlscert: daemon.cert,
        tlskey: daemon.key,
      });
      const driver = bench.driver({ endpoint, tls: { ...agent, ca: daemon.cert } });
      expect(await bench.complete(await bench.spec("echo secure"), driver)).to.include({
        stdout: "secure\n",
      });
      for (const tls of [{ ca: daemon.cert }, { ...agent, ca: agent.cert }])
        expect(await bench.driver({ endpoint, tls }).fingerprint()).to.include({ health: "undetected" });
    });
  });
});

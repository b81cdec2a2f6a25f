import { execSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { until } from "../../support/waiting.js";
import { outcomeOf, ProcessRig, shell, signal } from "./support/process-rig.js";

const NAMESPACES = "for n in pid mnt ipc net; do readlink /proc/self/ns/$n; done";
const PRIVILEGES =
  "grep -E '^(Cap|NoNewPrivs)' /proc/self/status | cut -f2 | sed 's/^0*\\(.\\)/\\1/' | xargs";
const ANY_USER = { options: { "user.denylist": "" } };

describe("exec", () => {
  let rig;

  beforeEach(async () => (rig = await new ProcessRig().open("exec")));
  afterEach("leaves nothing", () => rig.close());

  const printed = async (script, parts, config) => {
    const { stdout, stderr } = await rig.finish({ ...shell(script, config), ...parts });
    return (stdout + stderr).trim();
  };
  const refusal = async (parts) => {
    const error = await rejection(rig.start({ ...shell(""), ...parts }));
    expect(error.code, error.stack).to.equal("invalid");
    return error.message;
  };
  const put = (path, content = "", mode = 0o644) => {
    fs.mkdirSync(join(path, ".."), { recursive: true });
    fs.writeFileSync(path, content, { mode });
  };
  const volume = (name, taskPath, more) => {
    const hostPath = join(rig.root, name);
    fs.mkdirSync(hostPath, { recursive: true });
    fs.chmodSync(hostPath, 0o777);
    return { hostPath, taskPath, isReadOnly: false, propagation: "private", selinuxLabel: "", ...more };
  };
  const sharedWithHost = (listing) =>
    listing
      .split("\n")
      .filter((name) => name === fs.readlinkSync(`/proc/self/ns/${name.slice(0, 3)}`))
      .map((name) => name.slice(0, 3));

  describe("isolation", () => {
    it("runs a task as nobody, with no capabilities and no way to gain any", async () => {
      expect(await printed(`id -un; id -G; echo $USER; ${PRIVILEGES}`)).to.equal(
        "nobody\n65534\nnobody\n0 0 0 0 0 1",
      );
    });

    it("gives it pids, mounts and ipc of its own, unless it or the node asks for the host's", async () => {
      expect(sharedWithHost(await printed(NAMESPACES))).to.eql(["net"]);
      expect(await printed("echo /proc/[0-9]*")).to.equal("/proc/1 /proc/2");
      expect(sharedWithHost(await printed(NAMESPACES, {}, { pid_mode: "host" }))).to.eql(["pid", "net"]);
      rig.configure({ exec: { default_ipc_mode: "host", default_pid_mode: "host" } });
      expect(sharedWithHost(await printed(NAMESPACES, {}, { pid_mode: "private" }))).to.eql(["ipc", "net"]);
    });

    it("lets it write to its own folders alone, even as root", async () => {
      rig.configure(ANY_USER);
      const folders = "/ /local /secrets /tmp /alloc/data /dev/shm /etc /usr /bin /sys/class /dev/.launcher";
      const script = `for f in ${folders}; do if touch $f/by-$USER 2>/dev/null; then echo $f; fi; done | xargs`;
      for (const user of ["", "root"])
        expect(await printed(script, { user })).to.equal("/ /local /secrets /tmp /alloc/data /dev/shm");
      expect(fs.readdirSync(rig.paths.local)).to.eql(["by-nobody", "by-root"]);
      expect(fs.readdirSync(join(rig.paths.shared, "data"))).to.eql(["by-nobody", "by-root"]);
      expect(await printed(PRIVILEGES, { user: "root" })).to.equal("0 0 0 0 0 1");
    });

    it("keeps the kernel's settings and the host's devices from a task that has become root", async () => {
      rig.configure(ANY_USER);
      // Each would change nothing if it worked.
      const script =
        "true >>/proc/sys/kernel/core_pattern; chmod 666 /dev/null; echo >/dev/null && echo writes";
      const { stdout, stderr } = await rig.finish({ ...shell(script, { cap_add: ["all"] }), user: "root" });
      expect([stdout, stderr.match(/Read-only file system/g)?.length]).to.eql(["writes\n", 2]);
    });

    it("keeps bubblewrap's own processes out of reach of a task that is root among the host's pids", async () => {
      rig.configure(ANY_USER);
      const script = `for p in $PPID $(cut -d' ' -f4 /proc/$PPID/stat); do
        echo $(cat /proc/$p/comm) $(readlink /proc/$p/root || echo closed); done`;
      const config = { pid_mode: "host", cap_add: ["all"] };
      expect(await printed(script, { user: "root" }, config)).to.equal("bwrap closed\nbwrap closed");
    });

    it("shows it neither the agent's folder nor other allocations, even inside a folder of chroot_env", async () => {
      expect(await printed(`ls -d ${rig.root} /home /root /var /sys/fs 2>/dev/null`)).to.equal("");
      const system = Object.fromEntries(["/bin", "/lib", "/lib64", "/usr"].map((path) => [path, path]));
      rig.configure({ chrootEnv: { ...system, [join(rig.root, "..")]: "/outer" } });
      expect(
        await printed(
          `ls -A /outer/${rig.root.split("/").at(-1)} && echo empty; test -e /etc/passwd || echo no etc`,
        ),
      ).to.equal("empty\nno etc");
      put(join(rig.paths.task, "outer/added"));
      expect(await refusal({})).to.include("/outer needs an overlay mount");
    });

    it("needs nothing in its root but its command", async () => {
      rig.configure({ chrootEnv: { "/bin/busybox": "/bin/sh" } });
      expect(await printed("ls / | xargs; id -u")).to.equal(
        "alloc bin dev local proc secrets sys tmp\n65534",
      );
    });

    it("runs nothing of the task's choosing while it has privileges", async () => {
      put(join(rig.paths.task, "etc/passwd"), "65534:x:0:0::/:/bin/sh\n");
      put(join(rig.paths.task, "etc/ld.so.preload"), "/local/absent.so\n");
      const run = await rig.start({ config: { command: "busybox", args: ["id", "-u"] } });
      await run.wait(signal);
      expect(rig.output()).to.equal("65534\n");
      // Once for each of the two programs that run inside, and for none of the three before them.
      expect(rig.output("stderr").match(/absent\.so/g)).to.have.length(2);
    });

    it("gives it the capabilities that it adds, within those that the node allows", async () => {
      const config = { cap_add: ["CAP_NET_BIND_SERVICE", "chown", "kill"], cap_drop: ["all", "kill"] };
      expect(await printed(PRIVILEGES, {}, config)).to.equal("401 401 401 401 401 1");
      expect(await printed("busybox httpd -p 127.0.0.1:80 && echo bound", {}, config)).to.equal("bound");
      expect(await printed("busybox httpd -p 127.0.0.1:80")).to.include("Permission denied");
      expect(await refusal(shell("", { cap_add: ["net_raw"] }))).to.equal(
        "driver does not allow the following capabilities: net_raw",
      );
      rig.configure({ exec: { allow_caps: ["net_raw"] } });
      expect(await printed(PRIVILEGES, {}, { cap_add: ["all"] })).to.equal("2000 2000 2000 2000 2000 1");
    });

    it("refuses root, and the users and groups that the node denies", async () => {
      for (const user of ["root", "0"])
        expect(await refusal({ user })).to.include("disallowed by the client's user.denylist");
      rig.configure({ exec: { denied_host_uids: "1-2", denied_host_gids: "65534" } });
      expect(await refusal({ user: "daemon" })).to.include("uid 1 is disallowed");
      expect(await refusal({})).to.include("gid 65534 is disallowed");
    });
  });

  describe("a task's files", () => {
    it("has its command found as the task sees it, and made executable", async () => {
      put(join(rig.paths.local, "a=b"), "#!/bin/sh\necho $0 $PWD $(pwd)");
      put(join(rig.paths.task, "opt/app"), "#!/bin/sh\necho $0");
      fs.symlinkSync("/opt/app", join(rig.paths.local, "link"));
      expect((await rig.finish({ config: { command: "a=b", work_dir: "/alloc/data" } })).stdout).to.equal(
        "/local/a=b /alloc/data /alloc/data\n",
      );
      expect((await rig.finish({ config: { command: "local/link" } })).stdout).to.equal("/local/link\n");
      put(join(rig.root, "outside"), "#!/bin/sh", 0o755);
      expect(await refusal({ config: { command: join(rig.root, "outside") } })).to.include(
        "could not be found",
      );
      expect(await refusal(shell("", { work_dir: rig.root }))).to.include("does not exist");
    });

    it("shows what was put among the host's folders, but opens none that is closed", async () => {
      put(join(rig.paths.task, "etc/app/app.conf"), "mine\n");
      put(
        join(rig.paths.task, "usr/local/bin/app"),
        "#!/bin/sh\ncat /etc/app/app.conf; id -un; touch /etc/x 2>/dev/null",
      );
      expect(await rig.finish({ config: { command: "app" } })).to.include({
        stdout: "mine\nnobody\n",
        exitCode: 1,
      });
      put(join(rig.root, "site/closed/key"));
      fs.chmodSync(join(rig.root, "site/closed"), 0o700);
      put(join(rig.paths.task, "site/closed/lever"));
      rig.configure({ chrootEnv: { [join(rig.root, "site")]: "/site" } });
      expect(await refusal({})).to.include("which is not open to all");
    });

    it("shows them with a bubblewrap that has no overlays, and whatever their path holds", async () => {
      const site = join(rig.root, "a,b:c");
      put(join(site, "hosts"), "host's\n");
      put(join(rig.paths.task, "a,b:c/own"), "own\n");
      rig.configure({ chrootEnv: { "/bin/busybox": "/bin/sh", [site]: "/a,b:c" } });
      expect(await printed("cat /a,b:c/*; grep -c -e '-overla[y]' /proc/1/cmdline")).to.equal(
        "host's\nown\n0",
      );
    });

    it("still shows what the host has mounted in such a folder, as a container has its /etc/hosts", async () => {
      const site = join(rig.root, "site");
      for (const name of ["site/hosts", "site/replaced"]) put(join(rig.root, name));
      put(join(rig.root, "mounted"), "mounted\n");
      put(join(rig.paths.task, "site/replaced"), "own\n");
      rig.configure({ chrootEnv: { "/bin/busybox": "/bin/sh", [site]: "/site" } });
      execSync("for file in *; do mount --bind ../mounted $file; done", { cwd: site });
      try {
        expect(await printed("cat /site/*")).to.equal("mounted\nown");
      } finally {
        execSync("umount *", { cwd: site });
      }
    });

    it("mounts volumes, read-only where asked", async () => {
      const mounts = [
        volume("a", "/srv/a"),
        volume("b", "/etc/b", { isReadOnly: true }),
        volume("c", "/alloc/c"),
      ];
      put(join(rig.root, "b/note"), "read");
      expect(
        await printed("touch /srv/a/x /alloc/c/x; cat /etc/b/note; touch /etc/b/x", { mounts }),
      ).to.match(/^read.*Read-only file system$/);
      expect(["a", "b", "c"].map((name) => fs.readdirSync(join(rig.root, name)))).to.eql([
        ["x"],
        ["note"],
        ["x"],
      ]);
      expect(await refusal({ mounts: [volume("a", "/a", { propagation: "bidirectional" })] })).to.include(
        "cannot propagate",
      );
    });

    it("passes on the host's later mounts only to a volume that asks for them", async () => {
      const mounts = [volume("v/a", "/a"), volume("v/b", "/b", { propagation: "host-to-task" })];
      const host = (script) => execSync(script, { cwd: rig.root });
      host("mount --bind --make-shared v v; mkdir v/a/m v/b/m");
      try {
        const run = await rig.startIdle({ mounts });
        host("for x in a b; do mount -t tmpfs tmpfs v/$x/m; touch v/$x/m/new; done");
        expect((await outcomeOf(await rig.exec(run, "echo /[ab]/m/*"))).stdout).to.equal("/b/m/new\n");
      } finally {
        host("umount -R v");
      }
    });

    it("follows no link that a task has planted on the way to a mount point", async () => {
      const victim = volume("victim").hostPath;
      await printed(
        `ln -s ${victim} /srv; ln -s /oldroot${victim} /alloc/v; mkdir /opt; ln -s ../../../victim /opt/v`,
      );
      for (const taskPath of ["/srv", "/srv/deep", "/alloc/v/deep", "/opt/v/deep"])
        expect(await refusal({ mounts: [volume("a", taskPath)] })).to.include("is a link");
      expect(await refusal({ mounts: [volume("a", "/alloc/data/a")] })).to.include(
        "other tasks could replace",
      );
      fs.rmdirSync(join(rig.paths.task, "etc"));
      fs.symlinkSync(victim, join(rig.paths.task, "etc"));
      expect(await refusal({})).to.include('"/etc" is a link');
      expect(fs.readdirSync(victim)).to.eql([]);
    });
  });

  describe("in a group's network", () => {
    before(() => execSync("ip netns add exec-test"));
    after(() => execSync("ip netns delete exec-test"));
    const network = {
      ports: [],
      namespace: { path: "/run/netns/exec-test", address: "10.9.9.9", hostname: "web-1" },
      dns: { Servers: ["10.9.9.53"], Searches: ["a.test"], Options: ["ndots:2"] },
    };
    const RESOLVER = "nameserver 10.9.9.53\nsearch a.test\noptions ndots:2";

    it("has its namespace, hostname and resolver, and so have commands", async () => {
      const script = "readlink /proc/self/ns/net; hostname; getent hosts web-1 | xargs; cat /etc/resolv.conf";
      const expected = `net:[${fs.statSync(network.namespace.path).ino}]\nweb-1\n10.9.9.9 web-1\n${RESOLVER}`;
      expect(await printed(script, { network })).to.equal(expected);
      const run = await rig.startIdle({ network });
      expect((await outcomeOf(await rig.exec(run, script))).stdout.trim()).to.equal(expected);
    });

    it("keeps its resolver where the host's is a link, as with systemd, and when the host replaces it", async () => {
      const etc = join(rig.root, "etc");
      put(join(etc, "stub.conf"));
      fs.symlinkSync("stub.conf", join(etc, "resolv.conf"));
      rig.configure({ chrootEnv: { "/bin/busybox": "/bin/sh", [etc]: "/etc" } });
      const run = await rig.startIdle({ network: { ...network, namespace: undefined } });
      const resolver = async () =>
        (await outcomeOf(await rig.exec(run, "cat /etc/resolv.conf"))).stdout.trim();
      expect(await resolver()).to.equal(RESOLVER);
      execSync("echo other >new; mv new stub.conf", { cwd: etc });
      expect(await resolver()).to.equal(RESOLVER);
    });
  });

  for (const pid_mode of ["private", "host"]) {
    describe(`with ${pid_mode} pids`, () => {
      it("signals the task itself, even at once, and under a later agent", async () => {
        const young = await rig.start({ config: { command: "sleep", args: ["600"], pid_mode } });
        await young.stop({ killSignal: "SIGTERM", timeout: seconds(600) }, signal);
        expect(await young.wait(signal)).to.include({ signal: 15 });
        await rig.start(shell("trap 'exit 3' INT; (sleep 600 &); echo up; sleep 600 & wait", { pid_mode }));
        await rig.printed("up");
        const run = await rig.recover();
        await run.stop({ killSignal: undefined, timeout: seconds(600) }, signal);
        expect(await run.wait(signal)).to.include({ exitCode: 3 });
      });

      it("runs a command as and where the task runs, under a later agent too", async () => {
        const script = `id; pwd; echo $A; ls /; ${NAMESPACES}; ${PRIVILEGES}; grep -E ':(memory|cpu|cpuset):' /proc/self/cgroup`;
        const config = { pid_mode, work_dir: "/local", cap_add: ["kill"] };
        await rig.start({ ...shell(`${script}; echo up; exec sleep 600`, config), env: { A: "a b" } });
        await rig.printed("up");
        const outcome = await outcomeOf(
          await rig.exec(await rig.recover(), `${script}; echo up >/dev/stdout; exit 4`),
        );
        expect(outcome).to.eql({ stdout: rig.output(), stderr: "", code: 4 });
      });
    });
  }

  it("gives a command a terminal that it can name, and shows it none of the host's", async () => {
    const execution = await rig.exec(await rig.startIdle(), "echo $(tty) /dev/pts/* >$(tty)", {
      hasTerminal: true,
    });
    expect((await outcomeOf(execution)).stdout).to.equal("/dev/pts/0 /dev/pts/0 /dev/pts/ptmx\r\n");
  });

  it("gives a command a terminal, on which Ctrl-C reaches the command alone", async () => {
    const script = "trap 'read x; stty size >/dev/tty; exit 6' INT; echo ready; while :; do sleep 0.02; done";
    const execution = await rig.exec(await rig.startIdle(), script, { hasTerminal: true });
    let screen = "";
    execution.stdout.on("data", (chunk) => (screen += chunk));
    await until("the command", () => screen.includes("ready"));
    await execution.resize({ rows: 40, columns: 100 });
    execution.stdin.write("\x03\r");
    await once(execution.stdout, "end");
    expect(screen).to.include("40 100");
    expect([await execution.exitCode(), await text(execution.stderr)]).to.eql([6, ""]);
  });
});

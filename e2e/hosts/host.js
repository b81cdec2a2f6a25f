// A host of the test's own: network, mount and UTS namespaces, on one bridge with the others. What it writes to the
// system's folders stays in its memory. /tmp and this checkout are shared.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, statfsSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import { launchProgram } from "../support/drover.js";
import { until } from "../support/waiting.js";
import { cgroups } from "../system/workloads/support/leftovers.js";

export const NETWORK = "10.0.0.0/24";
/** This process's address on the bridge. No host's firewall drops it. */
export const HUB = "10.0.0.254";
/** A go-sockaddr template, for a host's own address. */
export const OWN_ADDRESS = `{{ GetPrivateInterfaces | include "network" "${NETWORK}" | attr "address" }}`;

export const DATA_DIR = "/var/lib/drover";
const DISK_BYTES = 64 * 2 ** 30;

const BOOT = `set -e
  hostname "$1"
  mount -t tmpfs tmpfs /run
  for folder in /etc /home /opt /root /usr/local /var/lib /var/log; do
    mkdir -p /run/layers$folder/upper /run/layers$folder/work
    mount -t overlay overlay -o lowerdir=$folder,upperdir=/run/layers$folder/upper,workdir=/run/layers$folder/work $folder
  done
  rm -rf /etc/drover.d /opt/drover /usr/local/bin/drover
  mkdir -p ${DATA_DIR}
  mount -t tmpfs -o size=${DISK_BYTES},mode=755 tmpfs ${DATA_DIR}
  echo booted
  exec sleep infinity`;

const ip = (words) => execFileSync("ip", words.split(" "));
let booted = 0;

function layBridge() {
  if (!existsSync("/run/sealed"))
    throw new Error("Hosts change the network, so they run only on a sealed machine.");
  ip("link add hub up type bridge");
  ip(`address add ${HUB}/24 dev hub`);
}

export class Host {
  #init;

  static async boot(name) {
    if (booted === 0) layBridge();
    const number = ++booted;
    const init = launchProgram("unshare", ["--net", "--mount", "--uts", "sh", "-c", BOOT, "boot", name]);
    await until(`${name} to boot`, () => init.stdout !== "" || init.child.exitCode !== null);
    if (init.stdout === "") throw new Error(`${name} did not boot: ${init.stderr}`);
    const host = new Host(name, `10.0.0.${number}`, init);
    // No two have the same name for it, so no configuration can rely on that.
    const device = `net${number}`;
    ip(`link add port${number} up master hub type veth peer name ${device} netns ${host.pid}`);
    await host.sh(`ip link set lo up; ip link set ${device} up
      ip address add ${host.address}/24 dev ${device}; ip route add default via ${HUB}`);
    return host;
  }

  constructor(name, address, init) {
    this.name = name;
    this.address = address;
    this.#init = init;
    /** Of the process that holds its namespaces. */
    this.pid = init.child.pid;
    /** Runs the rest of a command on this host, in the same process. */
    this.launcher = ["nsenter", `--target=${this.pid}`, "--net", "--mount", "--uts", "--wd"];
  }

  launch(command, options) {
    const [program, ...args] = [...this.launcher, ...command];
    return launchProgram(program, args, options);
  }

  /** Gives the output, and throws unless it succeeds. */
  async run(...command) {
    const { code, stdout, stderr } = await this.launch(command).exited;
    if (code !== 0)
      throw new Error(`On ${this.name}, ${command.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  sh(script) {
    return this.run("sh", "-ec", script);
  }

  /** Where this process finds one of its files. */
  path(file) {
    return join(`/proc/${this.pid}/root`, file);
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  /** All but the one that holds it. Each has a `pid`, a `command`, and its `environment` and `folder` as text. */
  processes() {
    const own = readlinkSync(`/proc/${this.pid}/ns/net`);
    return readdirSync("/proc").flatMap((name) => {
      const pid = Number(name);
      const text = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8").replaceAll("\0", " ");
      try {
        if (!pid || pid === this.pid || readlinkSync(`/proc/${pid}/ns/net`) !== own) return [];
        return {
          pid,
          command: text("cmdline"),
          environment: text("environ"),
          folder: readlinkSync(`/proc/${pid}/cwd`),
        };
      } catch {
        // It has just ended.
        return [];
      }
    });
  }

  /** Drops every packet from these hosts, and from no other. */
  ignore(hosts) {
    const rules = hosts.map(({ address }) => `ip saddr ${address} drop`).join("\n");
    const input = `table ip faults
      delete table ip faults
      table ip faults {
        chain input {
          type filter hook input priority 0
          ${rules}
        }
      }`;
    const [program, ...args] = [...this.launcher, "nft", "-f", "-"];
    execFileSync(program, args, { input });
  }

  /** Shrinks the data folder's disk to what is on it. A writer may get in between, hence the tries. */
  fillDisk() {
    return until(`${this.name}'s disk to fill`, () => {
      const { blocks, bfree, bsize } = statfsSync(this.path(DATA_DIR));
      return this.#resizeDisk(Math.max(1, blocks - bfree) * bsize).then(() => true);
    });
  }

  freeDisk() {
    return this.#resizeDisk(DISK_BYTES);
  }

  #resizeDisk(bytes) {
    return this.run("mount", "--options-mode=ignore", "-o", `remount,size=${bytes}`, DATA_DIR);
  }

  /** Ends every process on it. Their cgroups are the real machine's, so those go too. */
  async destroy() {
    await until(`${this.name} to halt`, () => {
      const left = this.processes();
      for (const { pid } of left) process.kill(pid, "SIGKILL");
      return left.length === 0;
    });
    const allocations = this.path(`${DATA_DIR}/alloc`);
    for (const folder of existsSync(allocations) ? cgroups(readdirSync(allocations)).toReversed() : [])
      await until("a cgroup to go", () => rmdir(folder).then(() => true));
    this.#init.child.kill("SIGKILL");
    await this.#init.exited;
  }
}

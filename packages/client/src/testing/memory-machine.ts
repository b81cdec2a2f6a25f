import type { Clock, Dictionary } from "@drover/base";
import { MemoryStore } from "@drover/base/testing";
import { loadFunctions } from "@drover/template";
import type { Driver, Run } from "../drivers/driver.js";
import type { HostFacts } from "../fingerprint/host.js";
import type { Host } from "../host/host.js";
import type { MachineMeter } from "../metrics/machine.js";
import type { StorageHost } from "../storage/storage-host.js";
import type { Outside } from "../templates/outside.js";
import { Templating } from "../templates/templating.js";
import { MemoryDisk } from "./memory-disk.js";
import { MemoryStorage, type StorageSettings } from "./memory-storage.js";
import { type Script, ScriptedDriver } from "./scripted-driver.js";
import { type Responder, ScriptedProber } from "./scripted-prober.js";

// Loading takes real time, which no seed could replay.
await loadFunctions();

const refuse = (): Promise<never> =>
  Promise.reject(new Error("a simulated machine has nothing outside its allocations"));
const NOTHING_OUTSIDE: Outside = {
  read: refuse,
  watch: () => () => {},
  write: refuse,
  ownerOf: async () => ({ uid: -1, gid: -1 }),
  run: refuse,
  sockaddr: refuse,
};

export interface MachineSettings {
  readonly cpuMhz?: number;
  readonly cores?: number;
  readonly memoryMiB?: number;
  readonly address?: string;
  readonly attributes?: Dictionary<string>;
  readonly script?: Script;
  readonly responder?: Responder;
  /** What its CSI plugins answer for. */
  readonly storage?: StorageSettings;
  /** Besides the scripted one. */
  readonly drivers?: readonly Driver[];
}

/** A client's machine in memory. Its clock must go on when an agent crashes, as its tasks do. */
export class MemoryMachine {
  readonly store = new MemoryStore();
  readonly disk: MemoryDisk;
  readonly driver: ScriptedDriver;
  readonly prober: ScriptedProber;
  readonly storage: MemoryStorage;
  readonly #facts: HostFacts;
  readonly #meter: MachineMeter;
  readonly #drivers: readonly Driver[];
  #process = { alive: true };

  constructor(clock: Clock, settings: MachineSettings = {}) {
    const { cpuMhz = 4000, memoryMiB = 8192, address: ip = "127.0.0.1", attributes, script } = settings;
    this.disk = new MemoryDisk(clock);
    this.driver = new ScriptedDriver(clock, this.disk, script);
    this.prober = new ScriptedProber(clock, this.driver, settings.responder);
    this.storage = new MemoryStorage(this.driver, settings.storage);
    this.#drivers = [this.driver, ...(settings.drivers ?? [])];
    this.#meter = steadyMeter(clock, settings.cores ?? 1, memoryMiB * 2 ** 20);
    this.#facts = {
      attributes: { "kernel.name": "linux", "unique.network.ip-address": ip, ...attributes },
      cpu: { totalMhz: cpuMhz, cores: Array.from({ length: settings.cores ?? 1 }, (_, core) => core) },
      memoryMiB,
      diskMiB: 102_400,
      network: { device: "eth0", mac: "", speedMbits: 1000, addresses: [{ ip, family: "ipv4" }] },
    };
  }

  /** The machine as a new agent process sees it. */
  host(): Host {
    const process = this.#process;
    return {
      store: mortal(process, this.store, ["get", "write", "reclaim"]),
      disk: {
        usage: () => mortal(process, this.disk, ["usage"]).usage(),
        folderOf: (id) =>
          mortal(process, this.disk.folderOf(id), [
            "create",
            "createTask",
            "createLocalFile",
            "putFile",
            "readAs",
            "inherit",
            "unpackKept",
            "remove",
          ]),
      },
      storage: mortalStorage(process, this.storage),
      drivers: this.#drivers.map((driver) => mortalDriver(process, driver)),
      facts: this.#facts,
      meter: this.#meter,
      prober: mortal(process, this.prober, ["probe"]),
      environment: { PATH: "/bin" },
      templating: async (node, settings) => new Templating(node, settings, NOTHING_OUTSIDE),
      close: () => Promise.resolve(),
    };
  }

  /** Kills the agent: the hosts given out so far never answer again. Tasks go on. */
  crash(): void {
    this.#process.alive = false;
    this.#process = { alive: true };
  }

  /** Also loses every task, and what the store had not synced. */
  cutPower(): void {
    this.crash();
    this.store.loseUnsynced();
    this.storage.reboot();
    for (const run of this.driver.running) run.vanish();
  }
}

/** A quarter of each core, and half of the memory. */
function steadyMeter(clock: Clock, cores: number, Total: number): MachineMeter {
  return {
    coreTimes() {
      const user = clock.monotonicMs() / 4;
      return Array.from({ length: cores }, () => ({ user, idle: 3 * user, sys: 0, nice: 0, irq: 0 }));
    },
    levels: async () => ({
      Memory: { Total, Used: Total / 2, Available: Total / 2, Free: Total / 2 },
      DiskStats: [],
      Uptime: Math.floor(clock.monotonicMs() / 1000),
    }),
  };
}

function mortalDriver(process: { alive: boolean }, lasting: Driver): Driver {
  const mortalRun = (run: Run): Run => mortal(process, run, ["wait", "signal", "stop", "exec", "destroy"]);
  const driver = mortal(process, lasting, ["fingerprint", "prefetch", "start", "recover"]);
  return {
    name: driver.name,
    capabilities: driver.capabilities,
    fingerprint: () => driver.fingerprint(),
    start: (...args) => driver.start(...args).then(mortalRun),
    ...(lasting.prefetch && { prefetch: async (...args) => driver.prefetch?.(...args) }),
    recover: (...args) => driver.recover(...args).then((run) => run && mortalRun(run)),
  };
}

function mortalStorage(process: { alive: boolean }, lasting: MemoryStorage): StorageHost {
  const storage = mortal(process, lasting, [
    "connect",
    "makeFolder",
    "unmount",
    "removeIfEmpty",
    "removeTree",
  ]);
  const connect: StorageHost["connect"] = async (path) =>
    mortal(process, await storage.connect(path), ["call"]);
  return new Proxy<StorageHost>(storage, {
    get: (_, key: keyof StorageHost) => (key === "connect" ? connect : storage[key]),
  });
}

/** The same object, but its `asynchronous` methods neither act nor answer once the process is dead. */
function mortal<T extends object>(process: { alive: boolean }, target: T, asynchronous: (keyof T)[]): T {
  const whileAlive = (): Promise<never> | undefined => (process.alive ? undefined : new Promise(() => {}));
  return new Proxy(target, {
    get(_, key) {
      const member: unknown = target[key as keyof T];
      if (typeof member !== "function") return member;
      const call = (...args: unknown[]): unknown => Reflect.apply(member, target, args);
      if (!asynchronous.includes(key as keyof T)) return call;
      return (...args: unknown[]) => whileAlive() ?? Promise.resolve(call(...args)).finally(whileAlive);
    },
  });
}

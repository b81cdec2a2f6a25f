// Nodes that exist only as sessions, for loading a cluster's servers. They run nothing.
import { crc32 } from "node:zlib";
import {
  DroverError,
  type Logger,
  NOMAD_VERSION,
  Pace,
  silentLogger,
  withDeadline,
  withScope,
} from "@drover/base";
import type { AllocationReport, Fingerprint, Job } from "@drover/model";
import { SharedConnections } from "@drover/rpc";
import { describeNode } from "../fingerprint/node.js";
import { Latch } from "../latch.js";
import { unpackJob } from "../session/assignments.js";
import { type ClientWorld, Session } from "../session/session.js";
import { pretender } from "./pretender.js";

const WARNING_INTERVAL_MS = 10_000;
const REGISTERING_AT_ONCE = 128;
const REGISTRATION_TIMEOUT_MS = 15_000;
const MOST_KNOWN_JOBS = 10_000;
const CORE_MHZ = 1000;
const MOST_CORES = 256;
const DISK_MIB = 100 * 1024;

export interface NodeSimulation {
  readonly servers: readonly string[];
  readonly count: number;
  readonly cpuMhz: number;
  readonly memoryMiB: number;
  /** `meta.rack` goes through `r0`, `r1` and so on, in rotation. 0 sets none. */
  readonly racks: number;
  /** A passive node registers and hangs up. An active one heartbeats, and reports its allocations healthy. */
  readonly passive: boolean;
}

/**
 * Calls back once, when all have registered. Resolves then if they are passive, and otherwise when the
 * signal aborts. Rejects if a node cannot register.
 */
export async function simulateNodes(
  outer: ClientWorld,
  simulation: NodeSimulation,
  signal: AbortSignal,
  onRegistered: () => void = () => {},
): Promise<void> {
  const network = new SharedConnections(outer.network);
  const world = { ...outer, log: sparing(outer), network };
  const readJob = jobReader();

  await withScope(signal, async (scope) => {
    let next = 0;
    let registered = 0;
    const registerSome = async (): Promise<void> => {
      while (next < simulation.count) {
        const session = new Session(world, simulation.servers);
        const fingerprint = describe(world.random.uuid(), next++, simulation);
        const report = simulation.passive ? undefined : (one: AllocationReport) => session.report(one);
        const member = { readJob, ...pretender(world, fingerprint, report, scope.signal) };
        const hungUp = new Latch();
        scope.spawn("node", (alive) => hungUp.interrupts(alive, (open) => session.run(member, open)));
        await registration(world, session, () => registered, scope.signal);
        registered++;
        if (simulation.passive) hungUp.set();
      }
    };
    await Promise.all(Array.from({ length: REGISTERING_AT_ONCE }, registerSome));
    onRegistered();
  });
}

/** On a busy machine one can take long, so it gives up only when no other has registered meanwhile. */
async function registration(
  { clock }: ClientWorld,
  session: Session,
  progress: () => number,
  signal: AbortSignal,
): Promise<void> {
  const reason = (): Error =>
    new DroverError("unavailable", `Cannot register with ${session.servers.join(", ")}.`, {
      hint: [...new Set(session.problems)].join("\n"),
    });
  for (;;) {
    const before = progress();
    try {
      return await withDeadline({ clock, signal, timeoutMs: REGISTRATION_TIMEOUT_MS, reason }, (inTime) =>
        session.registered(inTime),
      );
    } catch (error) {
      if (signal.aborted || progress() === before) throw error;
    }
  }
}

/** Decodes a job once, however many nodes are sent it. */
function jobReader(): (bytes: Uint8Array) => Job {
  const known = new Map<number, { bytes: Buffer; job: Job }>();
  return (bytes) => {
    const key = crc32(bytes);
    const earlier = known.get(key);
    if (earlier?.bytes.equals(bytes)) return earlier.job;
    if (known.size === MOST_KNOWN_JOBS) known.clear();
    const job = unpackJob(bytes);
    known.set(key, { bytes: Buffer.from(bytes), job });
    return job;
  };
}

function describe(id: string, index: number, { cpuMhz, memoryMiB, racks }: NodeSimulation): Fingerprint {
  const name = `simulated-${index}`;
  return describeNode(
    id,
    { name, meta: racks > 0 ? { rack: `r${index % racks}` } : {} },
    {
      attributes: { "kernel.name": "linux", "nomad.version": NOMAD_VERSION, "unique.hostname": name },
      cpu: {
        totalMhz: cpuMhz,
        cores: Array.from({ length: Math.min(MOST_CORES, Math.ceil(cpuMhz / CORE_MHZ)) }, (_, core) => core),
      },
      memoryMiB,
      diskMiB: DISK_MIB,
      network: { device: "lo", mac: "", speedMbits: 1000, addresses: [{ ip: "127.0.0.1", family: "ipv4" }] },
    },
    { raw_exec: { Detected: true, Healthy: true, HealthDescription: "Simulated", Attributes: {} } },
  );
}

/** Every session would say the same, so only a warning now and then gets through. */
function sparing({ log, clock }: ClientWorld): Logger {
  const pace = new Pace({ intervalMs: WARNING_INTERVAL_MS, burst: 1 });
  const warn = (...said: Parameters<Logger["warn"]>): void => {
    if (pace.allows(clock.monotonicMs())) log.warn(...said);
  };
  return { ...silentLogger, warn: warn as Logger["warn"] };
}

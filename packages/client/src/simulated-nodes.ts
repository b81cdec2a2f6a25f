// Nodes that exist only as sessions, for loading a cluster's servers. They run nothing.
import { crc32 } from "node:zlib";
import {
  DroverError,
  mapValues,
  NOMAD_VERSION,
  once,
  silentLogger,
  type UnixNanos,
  withDeadline,
  withScope,
} from "@drover/base";
import {
  type AllocationReport,
  type Assignment,
  type Fingerprint,
  isClientTerminal,
  isTerminal,
  type Job,
  runsToCompletion,
} from "@drover/model";
import { OUTSET, SharedConnections } from "@drover/rpc";
import { reportOf } from "./allocations/report.js";
import { describeNode } from "./fingerprint/node.js";
import { Latch } from "./latch.js";
import { type Assigned, unpackJob } from "./session/assignments.js";
import type { Member } from "./session/conversation.js";
import { type ClientWorld, Session } from "./session/session.js";
import type { TaskRecord } from "./store/records.js";
import { buildingFolder } from "./tasks/events.js";
import * as transitions from "./tasks/transitions.js";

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
  // Each session would say the same as all the others.
  const world = { ...outer, log: silentLogger, network };
  const readJob = jobReader();

  await withScope(signal, async (scope) => {
    let next = 0;
    let registered = 0;
    const registerSome = async (): Promise<void> => {
      while (next < simulation.count) {
        const session = new Session(world, simulation.servers);
        const fingerprint = describe(world.random.uuid(), next++, simulation);
        const member = { readJob, ...pretender(world, session, fingerprint, simulation) };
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

function pretender(
  { clock, random }: ClientWorld,
  session: Session,
  fingerprint: Fingerprint,
  { passive }: NodeSimulation,
): Member {
  const secret = random.uuid();
  let seen = OUTSET;
  return {
    hello: () => ({ Fingerprint: fingerprint, Secret: secret, Seen: seen }),
    assign({ asOf, changed }) {
      seen = asOf;
      if (passive) return;
      const lives = livesAt(clock.now());
      for (const assigned of changed)
        if (awaitsReport(assigned.assignment)) session.report(pretendedReport(assigned, lives));
    },
    answer() {
      throw new DroverError("not-found", `${fingerprint.Name} is simulated, and has no files.`);
    },
  };
}

function awaitsReport(assignment: Assignment): boolean {
  const { ClientStatus, DeploymentID, DeploymentStatus } = assignment;
  if (isTerminal(assignment)) return !isClientTerminal(assignment);
  return ClientStatus !== "running" || (DeploymentID !== "" && DeploymentStatus?.Healthy === undefined);
}

/** What becomes of a task that is to run, and of one that is to stop. */
interface Lives {
  readonly running: TaskRecord;
  readonly killed: () => TaskRecord;
}

function livesAt(now: UnixNanos): Lives {
  const prepared = transitions.noted(transitions.received(now), buildingFolder, now);
  const running = transitions.started(prepared, { id: "" }, now);
  return { running, killed: once(() => transitions.killed(running, now)) };
}

function pretendedReport({ assignment, job }: Assigned, { running, killed }: Lives): AllocationReport {
  const ended = isTerminal(assignment);
  const task = ended ? killed() : running;
  const isJudged = !ended && !runsToCompletion(job.Type);
  const { DeploymentID: deploymentId } = assignment;
  return reportOf({
    assignment,
    tasks: mapValues(assignment.AllocatedResources.Tasks, () => task),
    ...(isJudged && { verdict: { deploymentId, healthy: true } }),
    ended,
  });
}

// The servers' side of sessions, driven by hand, so that a test can say exactly what one node is told.
import { type Duration, Notifier, pack, present, seconds } from "@drover/base";
import {
  type AllocatedPort,
  type AllocationReport,
  allocationName,
  type Assignment,
  type Job,
  jobVersionKey,
  refTo,
  JobVersions,
  type ServiceInstance,
} from "@drover/model";
import {
  type AnswerPart,
  type AssignmentUpdate,
  type ClientMessage,
  type Endpoint,
  endpoint,
  fromFailure,
  nodeAnswer,
  nodeSession,
  type ServerMessage,
  type Stream,
} from "@drover/rpc";
import type { Assigned } from "../session/assignments.js";

interface OpenSession {
  readonly server: string;
  readonly stream: Stream<ServerMessage, ClientMessage>;
  readonly jobs: JobVersions;
}

export class ScriptedServers {
  /** Everything that has arrived, with the server that it came to. */
  readonly received: { readonly server: string; readonly message: ClientMessage }[] = [];
  /** The latest report of each allocation. */
  readonly reports = new Map<string, AllocationReport>();
  /** What each allocation has listed, under its highest revision. */
  readonly listings = new Map<string, readonly ServiceInstance[]>();
  readonly sessions = new Set<OpenSession>();
  readonly changed = new Notifier();
  addresses: readonly string[] = [];
  ttl: Duration = seconds(10);
  /** Of the allocations that are placed. */
  ports: readonly AllocatedPort[] = [];
  epoch = 0;
  index = 1;
  /** Messages that it likes are dropped unanswered. */
  ignores: (message: ClientMessage, server: string) => boolean = () => false;
  readonly #assigned = new Map<string, Assigned>();
  readonly #callers = new Map<string, (parts: AsyncIterator<AnswerPart>) => Promise<void>>();

  endpoints(server: string): Endpoint[] {
    return [
      endpoint(nodeSession, (stream) => this.#serve({ server, stream, jobs: new JobVersions() })),
      endpoint(nodeAnswer, async (stream) => {
        const parts = stream[Symbol.asyncIterator]();
        const { CallID } = (await parts.next()).value as { CallID: string };
        await present(this.#callers.get(CallID), "only calls are answered")(parts);
      }),
    ];
  }

  /** Assigns, or updates, an allocation of the job's first group. */
  place(ID: string, job: Job, changes: Partial<Assignment> = {}): void {
    const { Name: group, Tasks } = present(job.TaskGroups[0], "a job has a group");
    const share = {
      Cpu: { CpuShares: 100, ReservedCores: [] },
      Memory: { MemoryMB: 64, MemoryMaxMB: 0 },
      Devices: [],
    };
    const assignment: Assignment = {
      ID,
      Name: allocationName(job.ID, group, 0),
      TaskGroup: group,
      AllocatedResources: {
        Tasks: Object.fromEntries(Tasks.map(({ Name }) => [Name, share])),
        Shared: { DiskMB: 300, Ports: this.ports },
      },
      DesiredStatus: "run",
      ClientStatus: "pending",
      DeploymentID: "",
      DeploymentStatus: null,
      PreviousAllocation: "",
      PreemptedAllocations: [],
      CreateIndex: this.index,
      AllocModifyIndex: this.index,
      ...this.#assigned.get(ID)?.assignment,
      ...refTo(job),
      ...changes,
    };
    this.#assigned.set(ID, { assignment, job });
    this.#broadcast([{ assignment, job }], []);
  }

  stop(id: string): void {
    this.place(id, present(this.#assigned.get(id), "it was placed").job, { DesiredStatus: "stop" });
  }

  forget(id: string): void {
    this.#assigned.delete(id);
    this.#broadcast([], [id]);
  }

  /** Asks the node. `read` is given each chunk, and hangs up by returning false. */
  call(
    Operation: string,
    Params: Record<string, string>,
    read: (chunk: Uint8Array) => unknown,
  ): Promise<void> {
    const ID = String(this.#callers.size);
    return new Promise((resolve, reject) => {
      const readAll = async (parts: AsyncIterator<AnswerPart>): Promise<void> => {
        for await (const part of { [Symbol.asyncIterator]: () => parts }) {
          if ("Failure" in part) throw fromFailure(part.Failure);
          if (!("Chunk" in part) || read(part.Chunk) === false) return;
        }
      };
      this.#callers.set(ID, (parts) => readAll(parts).then(resolve, reject));
      for (const { stream } of this.sessions)
        stream.send({ Call: { ID, Operation, Params, Body: new Uint8Array() } });
    });
  }

  async #serve(session: OpenSession): Promise<void> {
    try {
      for await (const message of session.stream) {
        this.received.push({ server: session.server, message });
        if (!this.ignores(message, session.server)) this.#answer(session, message);
        this.changed.notify();
      }
    } finally {
      this.sessions.delete(session);
    }
  }

  #answer(session: OpenSession, message: ClientMessage): void {
    if ("Reports" in message) {
      for (const report of message.Reports.Allocations) this.#record(report);
      session.stream.send({ Recorded: { Sequence: message.Reports.Sequence } });
      return;
    }
    session.stream.send({ Alive: { TTL: this.ttl, Servers: this.addresses, IsGuarded: false } });
    if (this.sessions.has(session)) return;
    this.sessions.add(session);
    this.#send(session, [...this.#assigned.values()], { Full: true, Removed: [] });
  }

  #record(report: AllocationReport): void {
    this.reports.set(report.ID, report);
    const assigned = this.#assigned.get(report.ID);
    if (!assigned) return;
    const { ClientStatus, Services } = report;
    const isNewer = Services && Services.Revision > (assigned.assignment.Services?.Revision ?? 0);
    if (isNewer) this.listings.set(report.ID, Services.Instances);
    const assignment = { ...assigned.assignment, ClientStatus, ...(isNewer && { Services }) };
    this.#assigned.set(report.ID, { ...assigned, assignment });
  }

  #broadcast(changed: readonly Assigned[], Removed: readonly string[]): void {
    this.index++;
    for (const session of this.sessions) this.#send(session, changed, { Full: false, Removed });
  }

  #send(
    { stream, jobs }: OpenSession,
    changed: readonly Assigned[],
    kind: Pick<AssignmentUpdate, "Full" | "Removed">,
  ): void {
    const unsent = changed.filter(({ assignment }) => !jobs.get(assignment));
    const Jobs = [...new Map(unsent.map(({ assignment, job }) => [jobVersionKey(assignment), job])).values()];
    for (const { assignment, job } of changed) jobs.use(assignment.ID, job);
    for (const id of kind.Removed) jobs.release(id);
    const Allocations = changed.map(({ assignment }) => assignment);
    const AsOf = { History: "scripted", Epoch: this.epoch, Index: this.index };
    stream.send({ Assignments: { AsOf, Jobs: Jobs.map(pack), Allocations, ...kind } });
  }
}

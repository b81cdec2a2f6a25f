// The nodes whose sessions this server holds. What they say goes on to the leader, and their
// allocations come down from this server's own state.
import {
  DroverError,
  Notifier,
  present,
  type Scope,
  unlessAborted,
  withDeadline,
  withScope,
} from "@drover/base";
import type { Changes } from "@drover/fsm";
import type { Job } from "@drover/model";
import {
  type Acknowledgement,
  type ClientMessage,
  type Hello,
  MOST_OPEN_CLAIMS,
  MOST_OPEN_DERIVATIONS,
  MOST_OPEN_PETITIONS,
  MOST_OPEN_SIGNINGS,
  type NodeCall,
  type Relayed,
  type ServerMessage,
  type Speaker,
  type Stream,
} from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { issueToken } from "../identity/issue.js";
import type { LeaderRoute } from "../leader-route.js";
import { catchUp } from "../operations/reads.js";
import { objectionTo } from "./admission.js";
import { AssignmentFeed } from "./assignment-feed.js";
import { Dispatcher } from "./dispatcher.js";

const CATCH_UP_MS = 10_000;
/** Reports may queue at a busy leader. That it is there at all is for heartbeats to tell. */
const REPORT_PATIENCE_MS = 50_000;

type SessionStream = Stream<ServerMessage, ClientMessage>;

export interface Session {
  readonly signal: AbortSignal;
  call(call: NodeCall): void;
  hangUp(callId: string): void;
}

interface Held extends Session {
  readonly feed: AssignmentFeed;
  close(): void;
}

export class Sessions {
  readonly #context: ServerContext;
  readonly #route: LeaderRoute;
  readonly #byNode = new Map<string, Held>();
  readonly #progress = new Notifier();
  readonly #dispatcher: Dispatcher;
  readonly #packedJobs = new WeakMap<Job, Uint8Array>();

  constructor(context: ServerContext, route: LeaderRoute) {
    this.#context = context;
    this.#route = route;
    this.#dispatcher = new Dispatcher(context.clock);
  }

  of(nodeId: string): Session | undefined {
    return this.#byNode.get(nodeId);
  }

  changed({ allocations, nodes, remoteTasks }: Changes): void {
    this.#progress.notify();
    if (this.#byNode.size === 0) return;
    for (const { before, after } of nodes)
      if (before && after) this.#byNode.get(after.ID)?.feed.nodeChanged(before, after);
    for (const { before, after } of remoteTasks)
      for (const task of [before, after])
        if (task?.Status === "orphaned") this.#byNode.get(task.NodeID)?.feed.orphansChanged();
    for (const { before, after } of allocations) {
      const allocation = after ?? before;
      // A node has no need to hear its own reports back.
      if (allocation && before?.AllocModifyIndex !== after?.AllocModifyIndex)
        this.#byNode.get(allocation.NodeID)?.feed.changed(allocation.ID);
    }
  }

  replaced(): void {
    this.#progress.notify();
    for (const { feed } of this.#byNode.values()) feed.replaced();
  }

  /** Settles when the node hangs up, when something that it sent is refused, or when a newer session takes over. */
  serve(stream: SessionStream, caller: AbortSignal): Promise<void> {
    return withScope(caller, async (scope) => {
      // Reading ends only with the stream, and the stream only once this has settled.
      await unlessAborted(this.#listen(stream, scope), scope.signal);
      scope.close();
    });
  }

  async #listen(stream: SessionStream, scope: Scope): Promise<void> {
    let speaker: Speaker | undefined;
    let isReporting = false;
    let openPetitions = 0;
    let openSignings = 0;
    let openDerivations = 0;
    let openClaims = 0;
    for await (const message of stream) {
      scope.signal.throwIfAborted();
      if ("Hello" in message) {
        const { Fingerprint, Secret } = message.Hello;
        if (speaker && speaker.NodeID !== Fingerprint?.ID) throw outOfTurn("speak for one node");
        await this.#admit(message.Hello, scope.signal);
        const { Index } = await this.#renew(stream, message, scope.signal);
        if (!speaker) scope.spawn("assignments", () => this.#assign(stream, Fingerprint.ID, Index, scope));
        speaker = { NodeID: Fingerprint.ID, Secret };
      } else if (!speaker) throw outOfTurn("start with a hello");
      else if ("Heartbeat" in message) await this.#renew(stream, { Heartbeat: speaker }, scope.signal);
      else if ("Reports" in message) {
        if (isReporting) throw outOfTurn("wait for one report's receipt before the next");
        const { Sequence, Allocations } = message.Reports;
        const relayed = { Reports: { Allocations, ...speaker } };
        isReporting = true;
        // Apart from heartbeats, which must not wait behind a write.
        scope.spawn("reports", async (signal) => {
          await this.#relay(relayed, signal, REPORT_PATIENCE_MS);
          isReporting = false;
          stream.send({ Recorded: { Sequence } });
        });
      } else if ("Ask" in message) {
        if (++openPetitions > MOST_OPEN_PETITIONS)
          throw outOfTurn(`have at most ${MOST_OPEN_PETITIONS} petitions open`);
        const { Sequence, Petition } = message.Ask;
        const relayed = { Ask: { Petition, ...speaker } };
        scope.spawn("petition", async (signal) => {
          const { Ruling } = await this.#relay(relayed, signal);
          openPetitions--;
          stream.send({ Ruled: { Sequence, Ruling: present(Ruling, "the leader rules on a petition") } });
        });
      } else if ("Sign" in message) {
        if (++openSignings > MOST_OPEN_SIGNINGS)
          throw outOfTurn(`ask for at most ${MOST_OPEN_SIGNINGS} tokens at once`);
        const { Sequence, Request } = message.Sign;
        const { NodeID } = speaker;
        scope.spawn("token", async (signal) => {
          const Reply = await issueToken(this.#context, NodeID, Request);
          // It stays open while the node does not read, so that unread tokens cannot pile up.
          await unlessAborted(stream.writable(), signal);
          openSignings--;
          stream.send({ Signed: { Sequence, Reply } });
        });
      } else if ("Derive" in message) {
        if (++openDerivations > MOST_OPEN_DERIVATIONS)
          throw outOfTurn(`have at most ${MOST_OPEN_DERIVATIONS} tokens made at once`);
        const { Sequence, Request } = message.Derive;
        const relayed = { Derive: { Request, ...speaker } };
        scope.spawn("derivation", async (signal) => {
          const { Derived } = await this.#relay(relayed, signal);
          openDerivations--;
          stream.send({ Derived: { Sequence, Reply: present(Derived, "the leader answers a derivation") } });
        });
      } else if ("Claim" in message) {
        if (++openClaims > MOST_OPEN_CLAIMS) throw outOfTurn(`have at most ${MOST_OPEN_CLAIMS} claims open`);
        const { Sequence, Request } = message.Claim;
        const relayed = { Claim: { Request, ...speaker } };
        scope.spawn("claim", async (signal) => {
          const { Claimed } = await this.#relay(relayed, signal);
          openClaims--;
          stream.send({ Claimed: { Sequence, Reply: present(Claimed, "the leader answers a claim") } });
        });
      }
    }
  }

  /** Once it resolves, this server's state is at least as new as all that the node has seen. */
  async #admit({ Seen }: Hello, signal: AbortSignal): Promise<void> {
    const { state } = this.#context;
    if (!objectionTo(Seen, state)) return;
    await catchUp(this.#context, this.#route, signal);
    const objection = objectionTo(Seen, state);
    if (objection) throw objection;
  }

  async #renew(stream: SessionStream, message: Relayed, signal: AbortSignal): Promise<Acknowledgement> {
    const acknowledgement = await this.#relay(message, signal);
    const Servers = this.#context.raft.status.members.map(({ rpcAddress }) => rpcAddress);
    stream.send({ Alive: { TTL: acknowledgement.TTL, Servers, IsGuarded: this.#context.guard.isOn } });
    return acknowledgement;
  }

  #relay(message: Relayed, signal: AbortSignal, patienceMs?: number): Promise<Acknowledgement> {
    return this.#route.reach(signal, (leader, inTime) => leader.relay(message, inTime), patienceMs);
  }

  async #assign(stream: SessionStream, ID: string, leaderIndex: number, scope: Scope): Promise<void> {
    const { state, clock } = this.#context;
    const { signal } = scope;
    const reason = (): Error => new DroverError("unavailable", "This server is too far behind its leader.");
    await withDeadline({ clock, signal, timeoutMs: CATCH_UP_MS, reason }, (inTime) =>
      this.#progress.until(() => state.index >= leaderIndex, inTime),
    );

    const feed = new AssignmentFeed(state, ID, this.#packedJobs);
    const held: Held = {
      feed,
      signal,
      call: (Call) => void stream.send({ Call }),
      hangUp: (HangUp) => void stream.send({ HangUp }),
      close: () => scope.close(),
    };
    this.#byNode.get(ID)?.close();
    this.#byNode.set(ID, held);
    try {
      for (;;) {
        await feed.news(signal);
        await this.#dispatcher.turn(feed, signal);
        if (!stream.send({ Assignments: feed.take() })) await unlessAborted(stream.writable(), signal);
      }
    } finally {
      if (this.#byNode.get(ID) === held) this.#byNode.delete(ID);
    }
  }
}

function outOfTurn(rule: string): DroverError {
  return new DroverError("invalid", `A session must ${rule}.`);
}

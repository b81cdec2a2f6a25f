// Where operations enter a server, from its own agent or from another.
import {
  type Backup,
  type Gateway,
  isOperation,
  type OperationName,
  parseParams,
  type Request,
  type RestoreOptions,
} from "@drover/api";
import { after, DroverError, millis, quote, unixNanos, type UnixNanos } from "@drover/base";
import type { OperationAnswer } from "@drover/rpc";
import type { RestoreRoute } from "./backups/restore-route.js";
import { saveBackup } from "./backups/saving.js";
import type { EventBuffer } from "./events/buffer.js";
import { streamEvents } from "./events/stream.js";
import { PATIENCE_MS } from "./leader-route.js";
import { autopilotHandlers } from "./membership/autopilot.js";
import { schedulerConfigHandlers } from "./scheduler-config/operations.js";
import { peerHandlers } from "./membership/peers.js";
import { answerWith } from "./operations/answering.js";
import { runRead } from "./operations/reads.js";
import type { ServerHandlers, ServingContext } from "./operations/serving.js";
import { statusHandlers } from "./operations/status.js";
import { askNode, type NodeRoute } from "./sessions/node-route.js";

const serverHandlers: ServerHandlers = {
  ...statusHandlers,
  ...peerHandlers,
  ...autopilotHandlers,
  ...schedulerConfigHandlers,
};

export class ServerGateway implements Gateway {
  readonly #context: NodeRoute;
  readonly #restores: RestoreRoute;
  readonly #events: EventBuffer | undefined;
  #lastEntryMs: number;

  constructor(context: NodeRoute, restores: RestoreRoute, events: EventBuffer | undefined) {
    this.#context = context;
    this.#restores = restores;
    this.#events = events;
    this.#lastEntryMs = context.clock.monotonicMs();
  }

  changed(): void {
    this.#lastEntryMs = this.#context.clock.monotonicMs();
  }

  async answer({ name, params, body }: Request, signal: AbortSignal): Promise<OperationAnswer> {
    const context = this.#context;
    const { route, random } = context;
    if (isOperation(name, "read")) return runRead(context, route, { name, params, body }, signal);
    if (isOperation(name, "write")) {
      const RequestID = random.uuid();
      let Deadline: UnixNanos;
      return route.reach(signal, (leader, inTime, isInDoubt) => {
        // The leader's clock may be past the last deadline. But that names the write, once it may have been made.
        if (!isInDoubt) Deadline = after(this.#clusterTime(), millis(PATIENCE_MS));
        return leader.write({ Name: name, Params: params, Body: body, RequestID, Deadline }, inTime);
      });
    }
    if (!isOperation(name, "server")) throw unknownOperation(name);
    return answerWith(await serve(context, { name, params, body }, signal));
  }

  stream(
    { name, params, body, input }: Request<OperationName<"node" | "feed">>,
    signal: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    if (isOperation(name, "node")) return askNode(this.#context, { name, params, body, input }, signal);
    return streamEvents(this.#context, this.#events, parseParams(name, params), signal);
  }

  save(stale: boolean, signal: AbortSignal): Promise<Backup> {
    return saveBackup(this.#context, stale, signal);
  }

  async restore(
    archive: AsyncIterable<Uint8Array>,
    options: RestoreOptions,
    signal: AbortSignal,
  ): Promise<number> {
    return (await this.#restores.open(options, signal))(archive);
  }

  /** Deadlines are judged by the log's time, so a server whose own clock is behind must not go by that. */
  #clusterTime(): UnixNanos {
    const { clock, state } = this.#context;
    const byLog = after(state.time, millis(clock.monotonicMs() - this.#lastEntryMs));
    return unixNanos(Math.max(clock.now(), byLog));
  }
}

function serve<N extends OperationName<"server">>(
  context: ServingContext,
  { name, params }: Request<N>,
  signal: AbortSignal,
): unknown {
  return serverHandlers[name](context, parseParams(name, params), signal);
}

export function unknownOperation(name: string): DroverError {
  return new DroverError("invalid", `This server does not answer the operation ${quote(name)}.`, {
    hint: "It may run an older version than the agent that was asked.",
  });
}

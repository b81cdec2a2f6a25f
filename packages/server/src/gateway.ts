// Where operations enter a server, from its own agent or from another.
import {
  type Backup,
  type Gateway,
  isIntrospection,
  isOperation,
  NEEDS_PATIENCE,
  type Operation,
  type OperationName,
  operations,
  parseParams,
  type Request,
} from "@drover/api";
import { after, DroverError, millis, quote, unixNanos, type UnixNanos } from "@drover/base";
import type { OperationAnswer } from "@drover/rpc";
import { freshen } from "./access/freshen.js";
import type { RestoreRoute } from "./backups/restore-route.js";
import { saveBackup } from "./backups/saving.js";
import type { EventBuffer } from "./events/buffer.js";
import { streamEvents } from "./events/stream.js";
import { forecastHandlers } from "./forecasts/operations.js";
import { type Leader, PATIENCE_MS } from "./leader-route.js";
import { autopilotHandlers } from "./membership/autopilot.js";
import { schedulerConfigHandlers } from "./scheduler-config/operations.js";
import { askServer } from "./membership/introspection.js";
import { peerHandlers } from "./membership/peers.js";
import { answerWith } from "./operations/answering.js";
import { runRead } from "./operations/reads.js";
import type { ServerHandlers, ServingContext } from "./operations/serving.js";
import { statusHandlers } from "./operations/status.js";
import { addressedTo, foreignRegionOf, isRedirected } from "./regions/destination.js";
import { withEcho } from "./regions/echo.js";
import { askNode } from "./sessions/node-route.js";
import { externalListings } from "./storage/external.js";
import { upgradeHandlers } from "./upgrades/operations.js";
import { whyHandlers } from "./why/operations.js";

const serverHandlers: ServerHandlers = {
  ...statusHandlers,
  ...peerHandlers,
  ...autopilotHandlers,
  ...schedulerConfigHandlers,
  ...externalListings,
  ...upgradeHandlers,
  ...whyHandlers,
  ...forecastHandlers,
};

export class ServerGateway implements Gateway {
  readonly #context: ServingContext;
  readonly #restores: RestoreRoute;
  readonly #events: EventBuffer | undefined;
  #lastEntryMs: number;

  constructor(context: ServingContext, restores: RestoreRoute, events: EventBuffer | undefined) {
    this.#context = context;
    this.#restores = restores;
    this.#events = events;
    this.#lastEntryMs = context.clock.monotonicMs();
  }

  changed(): void {
    this.#lastEntryMs = this.#context.clock.monotonicMs();
  }

  async answer(request: Request, signal: AbortSignal): Promise<OperationAnswer> {
    const context = this.#context;
    const { name } = request;
    context.meter.counter("nomad.nomad.rpc.request").add(1);
    const region = foreignRegionOf(context, request);
    if (region !== undefined) {
      const forward = (): Promise<OperationAnswer> =>
        context.federation.gatewayTo(region).answer(addressedTo(context, region, request), signal);
      return isRedirected(context, region, request) ? withEcho(context, signal, forward) : forward();
    }
    if (isOperation(name, "write")) {
      const answer = await this.#write(request, false, signal);
      return answer.Status === NEEDS_PATIENCE ? this.#write(request, true, signal) : answer;
    }
    if (isOperation(name, "read"))
      return context.guard.audited(request, () =>
        runRead(context, context.route, { ...request, name }, signal),
      );
    if (!isOperation(name, "server")) throw unknownOperation(name);
    return context.guard.audited(request, async () => {
      await this.#admit(request, signal);
      return answerWith(await serve(context, { ...request, name }, signal));
    });
  }

  stream(request: Request<OperationName<"node" | "feed">>, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const context = this.#context;
    const { name } = request;
    const region = foreignRegionOf(context, request);
    if (region !== undefined)
      return context.federation.gatewayTo(region).stream(addressedTo(context, region, request), signal);
    const chunks =
      isIntrospection(name) && !request.params["node_id"]
        ? askServer(context, { ...request, name }, signal)
        : isOperation(name, "node")
          ? askNode(context, { ...request, name }, signal)
          : streamEvents(context, this.#events, { ...request, name }, signal);
    return context.guard.auditedStream(request, chunks);
  }

  save(request: Request<"snapshots.save">, signal: AbortSignal): Promise<Backup> {
    return this.#context.guard.audited(request, async () => {
      this.#requireOwnRegion(request);
      await this.#admit(request, signal);
      return saveBackup(this.#context, parseParams(request.name, request.params).stale, signal);
    });
  }

  async restore(
    request: Request<"snapshots.restore">,
    archive: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<number> {
    return (await this.openRestore(request, signal))(archive);
  }

  async openRestore(
    request: Request<"snapshots.restore">,
    signal: AbortSignal,
  ): ReturnType<RestoreRoute["open"]> {
    this.#requireOwnRegion(request);
    return this.#restores.open(request, signal);
  }

  #requireOwnRegion(request: Request): void {
    const region = foreignRegionOf(this.#context, request);
    if (region !== undefined)
      throw new DroverError("invalid", "A snapshot does not travel between regions.", {
        hint: `Ask an agent of ${quote(region)}.`,
      });
  }

  /** The leader admits it, and records it. */
  #write(
    { name: Name, params: Params, body: Body, credentials: Credentials }: Request,
    IsPatient: boolean,
    signal: AbortSignal,
  ): Promise<OperationAnswer> {
    const { route, random, guard } = this.#context;
    const RequestID = random.uuid();
    const { consults = 0 }: Operation = operations[Name];
    const patienceMs = PATIENCE_MS + (IsPatient ? consults : 0);
    let Deadline: UnixNanos;
    const attempt = (leader: Leader, inTime: AbortSignal, isInDoubt: boolean): Promise<OperationAnswer> => {
      // The leader's clock may be past the last deadline. But that names the write, once it may have been made.
      if (!isInDoubt) Deadline = after(this.#clusterTime(), millis(patienceMs));
      return leader.write(
        { Name, Params, Body, Credentials, RequestID, Deadline, IsGuarded: guard.isOn, IsPatient },
        inTime,
      );
    };
    return route.reach(signal, attempt, patienceMs);
  }

  async #admit(request: Request, signal: AbortSignal): Promise<void> {
    await freshen(this.#context, request, signal);
    this.#context.guard.admit(request);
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
  request: Request<N>,
  signal: AbortSignal,
): unknown {
  return serverHandlers[request.name](context, parseParams(request.name, request.params), signal, request);
}

export function unknownOperation(name: string): DroverError {
  return new DroverError("invalid", `This server does not answer the operation ${quote(name)}.`, {
    hint: "It may run an older version than the agent that was asked.",
  });
}

// How a client, or a server of another region, gets a cluster's answers: from any server that responds.
// It is an entry file of its own, so that Raft's thread loads no API.
import {
  type Answer,
  type Backup,
  changesAnything,
  type Gateway,
  isOperation,
  type Operation,
  type OperationName,
  operations,
  parseParams,
  type Request,
} from "@drover/api";
import { type Clock, DroverError, explain, hasCode, toMillis, withDeadline } from "@drover/base";
import { type Invoke, sharedCaller } from "./calls/caller.js";
import { type Connection, ConnectionRefused, type Network } from "./network.js";
import { restoreAt, restoreBackup, saveFrom } from "./services/backups.js";
import {
  type ForwardedOperation,
  forwardOperation,
  inDoubt,
  streamFrom,
  streamOperation,
} from "./services/operations.js";

/** Longer than a server waits out an election, so that only a frozen one is given up on. */
const SILENCE_MS = 10_000;
const WHO_LEADS: Request = { name: "status.leader", params: {}, body: new Uint8Array() };

interface Link {
  readonly connection: Connection;
  readonly forward: Invoke<ForwardedOperation, Answer>;
  /** Ends the stream that `forward` uses. */
  readonly open: AbortController;
  users: number;
}

interface GatewayWorld {
  readonly clock: Clock;
  readonly network: Pick<Network, "connect">;
}

/** The methods that it calls, and what it says when no server takes them. */
export interface Approach {
  readonly forward: typeof forwardOperation;
  readonly stream: typeof streamOperation;
  readonly failure: string;
}

const AS_CLIENT: Approach = {
  forward: forwardOperation,
  stream: streamOperation,
  failure: "This client cannot reach any server.",
};

export class RemoteGateway implements Gateway {
  readonly #world: GatewayWorld;
  readonly #approach: Approach;
  #servers: () => readonly string[];
  readonly #links = new Map<string, Link>();
  /** Moves on whenever a server fails to answer, or has no leader. */
  #favourite: string | undefined;
  #isScouting = false;

  constructor(world: GatewayWorld, servers: () => readonly string[], approach = AS_CLIENT) {
    this.#approach = approach;
    this.#world = world;
    this.#servers = servers;
  }

  async answer(request: Request, signal: AbortSignal): Promise<Answer> {
    const answer = await this.#tryEach(!isOperation(request.name, "write"), (link) =>
      this.#ask(link, request, signal),
    );
    if (!answer.KnownLeader && !this.#isScouting) void this.#scout();
    return answer;
  }

  async *stream(
    { name, params, body, credentials, input }: Request<OperationName<"node" | "feed">>,
    signal: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    const { first, chunks } = await this.#tryEach(!changesAnything(name), async ({ connection }) => {
      const opened = streamFrom(
        connection,
        this.#approach.stream,
        { Name: name, Params: params, Body: body, Credentials: credentials },
        signal,
        input,
      );
      try {
        return { first: await opened.next(), chunks: opened };
      } catch (error) {
        throw changesAnything(name) ? inDoubt(error) : error;
      }
    });
    try {
      if (!first.done) yield first.value;
      yield* chunks;
    } catch (error) {
      throw changesAnything(name) ? inDoubt(error) : error;
    } finally {
      await chunks.return();
    }
  }

  save({ params: Params, credentials: Credentials }: Request, signal: AbortSignal): Promise<Backup> {
    return this.#tryEach(true, ({ connection }) => saveFrom(connection, { Params, Credentials }, signal));
  }

  async restore(
    { params: Params, credentials: Credentials }: Request,
    archive: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<number> {
    const upload = await this.#tryEach(true, ({ connection }) =>
      restoreAt(connection, restoreBackup, { Params, Credentials }, signal),
    );
    return upload(archive);
  }

  /** For good. */
  close(): void {
    this.#servers = () => [];
    for (const [address, link] of this.#links) this.#drop(address, link);
  }

  #ask(
    { forward }: Link,
    { name, params, body, credentials }: Request,
    signal: AbortSignal,
  ): Promise<Answer> {
    const blocking = isOperation(name, "read") ? parseParams(name, params) : undefined;
    const { consults = 0 }: Operation = operations[name];
    const timeoutMs = SILENCE_MS + (blocking?.index ? toMillis(blocking.wait) : consults);
    const reason = (): Error => new DroverError("outcome-unknown", "The server did not answer.");
    return withDeadline({ clock: this.#world.clock, signal, timeoutMs, reason }, (inTime) =>
      forward({ Name: name, Params: params, Body: body, Credentials: credentials }, inTime),
    );
  }

  /**
   * A server that is cut off goes on answering stale reads, from a state that grows old. The search for a better one
   * keeps no caller waiting, since it may be the others that are out of reach.
   */
  async #scout(): Promise<void> {
    this.#isScouting = true;
    await Promise.allSettled(
      this.#servers().map(async (address) => {
        const link = this.#linkTo(address);
        const { Json } = await this.#ask(link, WHO_LEADS, link.open.signal);
        if (JSON.parse(Json) !== "") this.#favourite = address;
      }),
    );
    this.#isScouting = false;
  }

  /** What may have arrived is tried elsewhere only if it `canRepeat`. */
  async #tryEach<T>(canRepeat: boolean, attempt: (link: Link) => Promise<T>): Promise<T> {
    const servers = this.#servers();
    for (const [address, link] of this.#links)
      if (link.users === 0 && !servers.includes(address)) this.#drop(address, link);
    const start = Math.max(0, servers.indexOf(this.#favourite ?? ""));
    const failures: string[] = [];
    for (let turn = start; turn < start + servers.length; turn++) {
      const link = this.#linkTo(servers[turn % servers.length] as string);
      link.users++;
      try {
        return await attempt(link);
      } catch (error) {
        if (!hasCode(error, "unavailable", "outcome-unknown")) throw error;
        this.#favourite = servers[(turn + 1) % servers.length];
        // A server that says that it has no leader has already used up the caller's patience.
        if (error.code === "unavailable" ? !(error instanceof ConnectionRefused) : !canRepeat) throw error;
        failures.push(explain(error));
      } finally {
        link.users--;
      }
    }
    throw new DroverError("unavailable", this.#approach.failure, {
      hint: failures.join("\n"),
    });
  }

  #linkTo(address: string): Link {
    const known = this.#links.get(address);
    if (known) return known;
    const { clock, network } = this.#world;
    const connection = network.connect(address);
    const open = new AbortController();
    const sizeOf = ({ Body }: ForwardedOperation): number => Body.length;
    const forward = sharedCaller({
      connection,
      method: this.#approach.forward,
      clock,
      signal: open.signal,
      sizeOf,
    });
    const link = { connection, forward, open, users: 0 };
    this.#links.set(address, link);
    return link;
  }

  /** Logs and files that are streaming over it go on to their end. */
  #drop(address: string, { open, connection }: Link): void {
    open.abort();
    connection.close();
    this.#links.delete(address);
  }
}

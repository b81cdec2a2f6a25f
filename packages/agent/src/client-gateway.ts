// How an agent with no server of its own gets the cluster's answers: from any server that responds.
import {
  type Answer,
  type Backup,
  changesAnything,
  type Gateway,
  isOperation,
  type OperationName,
  parseParams,
  type Request,
  type RestoreOptions,
} from "@drover/api";
import { type Clock, DroverError, explain, hasCode, toMillis, unixNanos, withDeadline } from "@drover/base";
import {
  type Connection,
  ConnectionRefused,
  type ForwardedOperation,
  forwardOperation,
  inDoubt,
  type Invoke,
  type Network,
  restoreAt,
  saveFrom,
  sharedCaller,
  streamFrom,
} from "@drover/rpc";

/** Longer than a server waits out an election, so that only a frozen one is given up on. */
const SILENCE_MS = 10_000;

interface Link {
  readonly connection: Connection;
  readonly forward: Invoke<ForwardedOperation, Answer>;
  /** Ends the stream that `forward` uses. */
  readonly open: AbortController;
  users: number;
}

export class ClientGateway implements Gateway {
  readonly #world: { readonly clock: Clock; readonly network: Network };
  readonly #servers: () => readonly string[];
  readonly #links = new Map<string, Link>();
  /** Moves on whenever a server fails to answer, or has no leader. */
  #favourite = 0;

  constructor(world: { clock: Clock; network: Network }, servers: () => readonly string[]) {
    this.#world = world;
    this.#servers = servers;
  }

  answer({ name, params, body }: Request, signal: AbortSignal): Promise<Answer> {
    const operation = { Name: name, Params: params, Body: body, RequestID: "", Deadline: unixNanos(0) };
    const blocking = isOperation(name, "read") ? parseParams(name, params) : undefined;
    const timeoutMs = SILENCE_MS + (blocking?.index ? toMillis(blocking.wait) : 0);
    const reason = (): Error => new DroverError("outcome-unknown", "The server did not answer.");
    return this.#tryEach(!isOperation(name, "write"), ({ forward }) =>
      withDeadline({ clock: this.#world.clock, signal, timeoutMs, reason }, (inTime) =>
        forward(operation, inTime),
      ),
    );
  }

  async *stream(
    { name, params, body, input }: Request<OperationName<"node" | "feed">>,
    signal: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    const { first, chunks } = await this.#tryEach(!changesAnything(name), async ({ connection }) => {
      const opened = streamFrom(
        connection,
        { Name: name, Params: params, Body: body, Direct: false },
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

  save(stale: boolean, signal: AbortSignal): Promise<Backup> {
    return this.#tryEach(true, ({ connection }) => saveFrom(connection, stale, signal));
  }

  async restore(
    archive: AsyncIterable<Uint8Array>,
    options: RestoreOptions,
    signal: AbortSignal,
  ): Promise<number> {
    const upload = await this.#tryEach(true, ({ connection }) =>
      restoreAt(connection, { Direct: false, ...options }, signal),
    );
    return upload(archive);
  }

  close(): void {
    for (const [address, link] of this.#links) this.#drop(address, link);
  }

  /** What may have arrived is tried elsewhere only if it `canRepeat`. */
  async #tryEach<T>(canRepeat: boolean, attempt: (link: Link) => Promise<T>): Promise<T> {
    const servers = this.#servers();
    for (const [address, link] of this.#links)
      if (link.users === 0 && !servers.includes(address)) this.#drop(address, link);
    const start = this.#favourite;
    const failures: string[] = [];
    for (let turn = start; turn < start + servers.length; turn++) {
      const link = this.#linkTo(servers[turn % servers.length] as string);
      link.users++;
      try {
        return await attempt(link);
      } catch (error) {
        if (!hasCode(error, "unavailable", "outcome-unknown")) throw error;
        this.#favourite = turn + 1;
        // A server that says that it has no leader has already used up the caller's patience.
        if (error.code === "unavailable" ? !(error instanceof ConnectionRefused) : !canRepeat) throw error;
        failures.push(explain(error));
      } finally {
        link.users--;
      }
    }
    throw new DroverError("unavailable", "This client cannot reach any server.", {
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
      method: forwardOperation,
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

// The instances that DNS hands out: as any server has them, or as they last were while none answers.
import type { Gateway } from "@drover/api";
import {
  type Clock,
  DroverError,
  explain,
  hasCode,
  type Logger,
  unlessAborted,
  withDeadline,
} from "@drover/base";
import type { ServiceRegistration } from "@drover/model";

/** So that a flood of queries for a name costs the servers ten reads a second. */
const FRESH_MS = 100;
/** A resolver gives up on a query after a few seconds. */
const PATIENCE_MS = 500;
const QUIET_MS = 60_000;
const MOST_READS = 256;
const MOST_REMEMBERED = 50_000;

export type Instance = Pick<ServiceRegistration, "Address" | "Port" | "Tags">;

interface Memory {
  readonly instances: readonly Instance[];
  readonly atMs: number;
}

interface Read {
  readonly instances: Promise<readonly Instance[]>;
  readonly sinceMs: number;
}

export class Directory {
  readonly #world: { readonly clock: Clock; readonly log: Logger };
  readonly #gateway: Pick<Gateway, "answer">;
  readonly #token: string;
  readonly #signal: AbortSignal;
  readonly #reads = new Map<string, Read>();
  /** The least recently read first. A name with no instances is not kept, so made-up ones push out no real one. */
  readonly #memories = new Map<string, Memory>();
  #remembered = 0;
  #quietUntilMs = -Infinity;

  constructor(
    world: { clock: Clock; log: Logger },
    gateway: Pick<Gateway, "answer">,
    token: string,
    signal: AbortSignal,
  ) {
    this.#world = world;
    this.#gateway = gateway;
    this.#token = token;
    this.#signal = signal;
  }

  /** Those that should be given traffic. Throws "forbidden" if the token may not know. */
  async find(namespace: string, service: string): Promise<readonly Instance[]> {
    const { clock } = this.#world;
    const key = `${namespace}\0${service}`;
    const known = this.#memories.get(key);
    if (known && clock.monotonicMs() - known.atMs < FRESH_MS) return known.instances;
    try {
      const { instances, sinceMs } = this.#reads.get(key) ?? this.#start(key, namespace, service);
      const timeoutMs = (known ? PATIENCE_MS : 4 * PATIENCE_MS) - (clock.monotonicMs() - sinceMs);
      const reason = (): Error => new DroverError("unavailable", "No server answered in time.");
      return await withDeadline({ clock, signal: this.#signal, timeoutMs, reason }, (inTime) =>
        unlessAborted(instances, inTime),
      );
    } catch (error) {
      if (known && !hasCode(error, "forbidden")) return known.instances;
      throw error;
    }
  }

  #start(key: string, namespace: string, service: string): Read {
    if (this.#reads.size >= MOST_READS)
      throw new DroverError("unavailable", "Too many names are being looked up.");
    const instances = this.#read(key, namespace, service).finally(() => this.#reads.delete(key));
    const read = { instances, sinceMs: this.#world.clock.monotonicMs() };
    this.#reads.set(key, read);
    return read;
  }

  async #read(key: string, namespace: string, name: string): Promise<readonly Instance[]> {
    const params = { namespace, name, passing: "", ignore_case: "", stale: "" };
    const credentials = { Token: this.#token, Source: "dns" };
    const atMs = this.#world.clock.monotonicMs();
    try {
      const { Json, KnownLeader } = await this.#gateway.answer(
        { name: "services.read", params, body: new Uint8Array(), credentials },
        this.#signal,
      );
      const instances = (JSON.parse(Json) as Instance[]).map(({ Address, Port, Tags }) => ({
        Address,
        Port,
        Tags,
      }));
      // A server that has just started may have yet to replay its log.
      if (!KnownLeader && instances.length === 0) throw new DroverError("unavailable", "No cluster leader.");
      this.#remember(key, { instances, atMs });
      return instances;
    } catch (error) {
      if (hasCode(error, "forbidden")) this.#remember(key, { instances: [], atMs });
      this.#complain(error);
      throw error;
    }
  }

  #remember(key: string, memory: Memory): void {
    this.#forget(key);
    if (memory.instances.length === 0) return;
    this.#memories.set(key, memory);
    this.#remembered += memory.instances.length;
    for (const oldest of this.#memories.keys()) {
      if (this.#remembered <= MOST_REMEMBERED) return;
      this.#forget(oldest);
    }
  }

  #forget(key: string): void {
    this.#remembered -= this.#memories.get(key)?.instances.length ?? 0;
    this.#memories.delete(key);
  }

  /** Whoever sends queries must not be able to fill the log. */
  #complain(error: unknown): void {
    const nowMs = this.#world.clock.monotonicMs();
    if (this.#signal.aborted || nowMs < this.#quietUntilMs) return;
    this.#quietUntilMs = nowMs + QUIET_MS;
    const hint = hasCode(error, "forbidden") ? "; set a token in the dns block that may read jobs" : "";
    this.#world.log.warn({ problem: explain(error) }, `cannot look up services${hint}`);
  }
}

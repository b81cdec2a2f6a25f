// Holds to the ACLs what an agent answers by itself. The servers say what a token stands for, each time.
import { ANYONE, type Principal, principalOf } from "@drover/acl";
import {
  type AuditLog,
  type Auditor,
  audited,
  auditedStream,
  authorize,
  type BearerView,
  type Directory,
  type Gateway,
  operations,
  permissionDenied,
  type Request,
} from "@drover/api";
import {
  Backoff,
  childOf,
  type Dictionary,
  DroverError,
  hasCode,
  toMillis,
  withDeadline,
  type World,
} from "@drover/base";
import { hashOfSecret } from "@drover/model";

/** For each of two tries, before an outage is assumed. */
const PATIENCE_MS = 1500;
/** In an outage, for how long after the servers last vouched for a token it still opens this agent. */
const TRUST_MS = 15 * 60_000;
const MOST_REMEMBERED = 512;

export interface Doorway {
  readonly gateway: Pick<Gateway, "answer">;
  /** Of what this agent holds. */
  readonly directory: Directory;
  readonly audit: AuditLog | undefined;
  /** Whether this agent's configuration turns ACLs on. */
  readonly isConfigured: boolean;
  /** Whether the servers have said that theirs does. */
  readonly isDemanded: () => boolean;
}

/** Times are on the monotonic clock, since a client's own need not agree with the servers'. */
interface Word {
  readonly principal: Principal;
  readonly isEnforced: boolean;
  readonly index: number;
  readonly heardAtMs: number;
  readonly expiresAtMs: number;
}

export class Doorkeeper {
  readonly #world: World;
  readonly #doorway: Doorway;
  readonly #auditor: Auditor | undefined;
  /** By the token's hash, the least recently heard of first. */
  readonly #words = new Map<string, Word>();

  constructor(world: World, doorway: Doorway) {
    this.#world = world;
    this.#doorway = doorway;
    const who = (token: string): Principal | undefined =>
      this.#isOn ? this.#words.get(hashOfSecret(token))?.principal : ANYONE;
    this.#auditor = doorway.audit && { log: doorway.audit, who };
  }

  /** Throws "forbidden" for a bad token, even while ACLs are off. */
  async identify(request: Request, signal: AbortSignal): Promise<Principal> {
    return (await this.#wordOn(request, signal)).principal;
  }

  answer<T>(request: Request, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return this.audited(request, async () => {
      if (this.#guards(request)) this.#judge(await this.#wordOn(request, signal), request);
      return work();
    });
  }

  /** The stream ends when its token does, or loses the right to it. */
  stream(
    request: Request,
    signal: AbortSignal,
    open: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
  ): AsyncIterable<Uint8Array> {
    const chunks = this.#guards(request) ? this.#escort(request, signal, open) : open(signal);
    return this.#auditor ? auditedStream(this.#auditor, request, chunks) : chunks;
  }

  audited<T>(request: Request, work: () => Promise<T>): Promise<T> {
    return this.#auditor ? audited(this.#auditor, request, work) : work();
  }

  get #isOn(): boolean {
    return this.#doorway.isConfigured || this.#doorway.isDemanded();
  }

  #guards({ name }: Request): boolean {
    return this.#isOn && operations[name].permission !== "anyone";
  }

  #judge({ principal, isEnforced }: Word, request: Request): void {
    if (!isEnforced && this.#doorway.isConfigured)
      throw permissionDenied("This agent has ACLs on, but a server has not. Turn them on there first.");
    if (isEnforced) authorize(principal, request, this.#doorway.directory);
  }

  async *#escort(
    request: Request,
    wanted: AbortSignal,
    open: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
  ): AsyncIterable<Uint8Array> {
    const word = await this.#wordOn(request, wanted);
    this.#judge(word, request);
    const { controller, release } = childOf(wanted);
    const { signal } = controller;
    this.#follow(word, request, signal).catch((refusal: unknown) => controller.abort(refusal));
    try {
      for await (const chunk of open(signal)) {
        signal.throwIfAborted();
        yield chunk;
      }
      // Or what was cut short would pass for the whole.
      signal.throwIfAborted();
    } finally {
      controller.abort();
      release();
    }
  }

  /** Rejects once the request would be refused. While no server answers, only expiry ends it. */
  async #follow(first: Word, request: Request, signal: AbortSignal): Promise<never> {
    const { clock } = this.#world;
    const backoff = new Backoff(this.#world, { firstMs: 100, maxMs: 2000 });
    const next = async ({ index }: Word, inTime: AbortSignal): Promise<Word> => {
      for (; ; await backoff.wait(inTime)) {
        const word = await unlessUnreachable(this.#ask(request, { index: String(index) }, inTime));
        if (word) return word;
      }
    };
    for (let word = first; ; this.#judge(word, request)) {
      const [last, timeoutMs] = [word, word.expiresAtMs - clock.monotonicMs()];
      word = await (timeoutMs === Infinity
        ? next(last, signal)
        : withDeadline({ clock, signal, timeoutMs, reason: expired }, (inTime) => next(last, inTime)));
    }
  }

  /** With no leader, a server's own state will do; with no server, what one said lately. */
  async #wordOn(request: Request, signal: AbortSignal): Promise<Word> {
    const { clock } = this.#world;
    const deadline = { clock, signal, timeoutMs: PATIENCE_MS, reason: unreachable };
    for (const stale of ["false", "true"]) {
      const word = await unlessUnreachable(
        withDeadline(deadline, (inTime) => this.#ask(request, { stale }, inTime)),
      );
      if (word) return word;
    }
    const word = this.#words.get(keyOf(request));
    if (!word || clock.monotonicMs() > word.heardAtMs + TRUST_MS) throw unreachable();
    if (clock.monotonicMs() >= word.expiresAtMs) throw expired();
    return word;
  }

  async #ask(request: Request, params: Dictionary<string>, signal: AbortSignal): Promise<Word> {
    const key = keyOf(request);
    const asking = {
      name: "rights.read",
      params,
      body: new Uint8Array(),
      credentials: request.credentials,
    } as const;
    const { Json, Index } = await this.#doorway.gateway.answer(asking, signal).catch((error: unknown) => {
      if (hasCode(error, "forbidden")) this.#words.delete(key);
      throw error;
    });
    const { IsEnforced, ExpiresIn, ...bearer } = JSON.parse(Json) as BearerView;
    const heardAtMs = this.#world.clock.monotonicMs();
    const expiresAtMs = ExpiresIn === null ? Infinity : heardAtMs + toMillis(ExpiresIn);
    const word = {
      principal: principalOf(bearer),
      isEnforced: IsEnforced,
      index: Index,
      heardAtMs,
      expiresAtMs,
    };
    this.#words.delete(key);
    this.#words.set(key, word);
    const [oldest = key] = this.#words.keys();
    if (this.#words.size > MOST_REMEMBERED) this.#words.delete(oldest);
    return word;
  }
}

function keyOf({ credentials }: Request): string {
  return hashOfSecret(credentials?.Token ?? "");
}

function unlessUnreachable<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (hasCode(error, "unavailable", "outcome-unknown")) return undefined;
    throw error;
  });
}

function expired(): DroverError {
  return permissionDenied("ACL token expired");
}

function unreachable(): DroverError {
  return new DroverError("unavailable", "This agent cannot check the token: no server answers.");
}

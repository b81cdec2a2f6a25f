// Follows a template's query in Vault. A task's templates share one, so that all of them have the same credentials.
import {
  Backoff,
  DroverError,
  type Duration,
  escapePath,
  hasCode,
  messageOf,
  minutes,
  sleep,
  withScope,
} from "@drover/base";
import type { Answer, Query, QueryKind } from "@drover/template";
import {
  awaitInstant,
  EMPTY_SECRET,
  fetchSecret,
  isTokenInvalid,
  momentIn,
  renewedTerm,
  type SecretRequest,
  type VaultCaller,
  type VaultSecret,
} from "@drover/vault";
import type { TaskContext } from "../../allocations/context.js";
import type { TaskVault } from "../../vault/task-vault.js";
import { digestOf } from "../digest.js";
import type { Hear } from "../shared-feeds.js";
import type { Asker, Feed } from "../sources.js";
import { keep, recall } from "./keeping.js";
import { gistOf, type Holding, holdingOf, isLeased, renewalOf } from "./holding.js";

type VaultQuery = Query<Extract<QueryKind, `vault.${string}`>>;

/** A secret may be all but expired when it comes. */
const LEAST_PAUSE_MS = 500;

export function fromVault(query: VaultQuery, { context, workshop }: Asker): Feed {
  const { vault, allocation, task } = context;
  if (!vault)
    throw new DroverError("invalid", "the task has no vault block, so it has no token to read Vault with");
  const request: SecretRequest =
    "data" in query
      ? { verb: "write", path: query.path, data: query.data }
      : { verb: query.kind === "vault.list" ? "list" : "read", path: query.path };
  // It throws for a path that could never be asked for.
  escapePath(request.path);
  const follower = new Follower({
    context,
    vault,
    request,
    key: query.key,
    poll: workshop.settings.vaultPoll ?? minutes(5),
  });
  const key = JSON.stringify(["vault", allocation.assignment.ID, task.Name, query.key]);
  return (watcher, signal) =>
    workshop.feeds.follow(
      key,
      (tell, own) => follower.run(tell, own).finally(() => vault.noteReader(follower, undefined)),
      (news) => watcher.hear(news),
      signal,
    );
}

interface FollowerParts {
  readonly context: TaskContext;
  readonly vault: TaskVault;
  readonly request: SecretRequest;
  readonly key: string;
  readonly poll: Duration;
}

class Follower {
  readonly #parts: FollowerParts;
  #holding: Holding | undefined;

  constructor(parts: FollowerParts) {
    this.#parts = parts;
  }

  async run(tell: Hear, signal: AbortSignal): Promise<void> {
    const { context, vault, key } = this.#parts;
    const { world } = context.allocation.node;
    const backoff = new Backoff(world, { firstMs: 250, maxMs: 8000 });
    this.#holding = await recall(context, key);
    // The last agent's lease is the one that the task is using.
    let isFresh =
      this.#holding !== undefined && this.#holding.term.endsAt > world.clock.now() && !this.#isOrphaned;
    for (let hasAnswer = false; ; isFresh = false) {
      const { token } = vault.caller;
      let wait: (signal: AbortSignal) => Promise<unknown>;
      try {
        const holding = isFresh && this.#holding ? this.#holding : await this.#refresh(signal);
        tell({
          answer: this.#answerIn(holding),
          digest: digestOf(JSON.stringify(gistOf(holding.secret))),
          index: 0,
        });
        hasAnswer = true;
        backoff.reset();
        wait = (own) =>
          Promise.all([
            sleep(world.clock, LEAST_PAUSE_MS, own),
            awaitInstant(world.clock, holding.term.dueAt, own),
          ]);
      } catch (error) {
        if (signal.aborted || !(error instanceof DroverError)) throw error;
        if (isTokenInvalid(error)) await vault.suspect(token, signal);
        if (hasCode(error, "forbidden")) tell({ denial: messageOf(error) });
        else if (hasCode(error, "not-found")) tell({ obstacle: "no secret exists at that path" });
        // During an outage the last answer stands.
        else if (!hasAnswer || !hasCode(error, "unavailable")) tell({ obstacle: messageOf(error) });
        wait = (own) => backoff.wait(own);
      }
      vault.noteReader(this, token);
      await this.#unlessTokenChanges(token, wait, signal);
    }
  }

  /** Renews its lease if that can be done, and otherwise asks anew. */
  async #refresh(signal: AbortSignal): Promise<Holding> {
    const { context, vault, request, key, poll } = this.#parts;
    const { api, caller } = vault;
    const moment = momentIn(context.allocation.node.world);
    const known = this.#isOrphaned ? undefined : this.#holding;
    // Its token has changed, but nothing of it ends with the old one.
    if (
      known &&
      request.verb === "write" &&
      known.term.dueAt > moment.now &&
      known.tokenDigest !== digestOf(caller.token)
    )
      return (this.#holding = { ...known, tokenDigest: digestOf(caller.token) });
    const renewed =
      known?.term.next === "renew" &&
      (await renewalOf(api, caller, known, signal).catch((error: unknown) => {
        if (signal.aborted || hasCode(error, "unavailable")) throw error;
      }));
    const holding = renewed
      ? { ...known, term: renewedTerm(known.term, renewed, moment) }
      : holdingOf(await this.#fetch(caller, signal), { token: caller.token, poll, moment });
    this.#holding = holding;
    // What can simply be read again is not kept.
    if (request.verb === "write" || isLeased(holding.secret)) await keep(context, key, holding);
    return holding;
  }

  async #fetch(caller: VaultCaller, signal: AbortSignal): Promise<VaultSecret> {
    const { vault, request } = this.#parts;
    try {
      return await fetchSecret(vault.api, caller, request, signal);
    } catch (error) {
      // Vault has no empty lists.
      if (request.verb === "list" && hasCode(error, "not-found")) return EMPTY_SECRET;
      throw error;
    }
  }

  /** A lease ends with the token that it was given to. */
  get #isOrphaned(): boolean {
    const known = this.#holding;
    return (
      !!known && isLeased(known.secret) && known.tokenDigest !== digestOf(this.#parts.vault.caller.token)
    );
  }

  #answerIn({ secret }: Holding): Answer {
    return this.#parts.request.verb === "list" ? (secret.data?.["keys"] ?? []) : secret;
  }

  #unlessTokenChanges(
    token: string,
    wait: (signal: AbortSignal) => Promise<unknown>,
    signal: AbortSignal,
  ): Promise<void> {
    const { vault } = this.#parts;
    return withScope(signal, (scope) => {
      scope.spawn("token", (own) =>
        vault.until(() => vault.caller.token !== token, own).then(() => scope.close()),
      );
      scope.spawn("wait", (own) => wait(own).then(() => scope.close()));
    }).then(() => signal.throwIfAborted());
  }
}

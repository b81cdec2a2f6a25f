// A server's own Vault token, and what it may do with it. Each server renews it, since any may come to lead.
import {
  after,
  DroverError,
  failing,
  nanos,
  sleep,
  toTimestamp,
  type UnixNanos,
  type Gauge,
  gauge,
  hasCode,
  messageOf,
  Notifier,
  quote,
  seconds,
  toMillis,
  between,
  type World,
} from "@drover/base";
import {
  allowsAlias,
  awaitInstant,
  lookUpToken,
  momentIn,
  readRole,
  renewedTerm,
  renewToken,
  type Term,
  type TokenInfo,
  type Vault,
  type VaultCaller,
} from "@drover/vault";
import type { VaultOptions } from "./options.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

export interface Standing {
  /** The token role that tasks' tokens are made through. Empty for none. */
  readonly role: string;
  readonly isRoot: boolean;
}

export class OwnVaultToken {
  readonly vault: Vault;
  readonly options: VaultOptions;
  readonly #world: World;
  readonly #looked = new Notifier();
  #standing: Standing | undefined;
  #problem: unknown;
  #term: Term | undefined;
  #renewedAtMs: number | undefined;
  #nextTryMs: number | undefined;

  constructor(world: World, vault: Vault, options: VaultOptions) {
    this.#world = world;
    this.vault = vault;
    this.options = options;
  }

  as(namespace = ""): VaultCaller {
    return { token: this.options.token, namespace };
  }

  /** Whether Vault has been reached, and the configuration does not suit it. */
  get isMisconfigured(): boolean {
    return !this.#standing && this.#problem !== undefined && !hasCode(this.#problem, "unavailable");
  }

  /** Throws what keeps it from making tokens. */
  async standing(signal: AbortSignal): Promise<Standing> {
    await this.#looked.until(() => this.#standing !== undefined || this.#problem !== undefined, signal);
    // A task that waits should not have to wait out the pause between tries too.
    return (this.#standing ??= await this.#examine(await this.#lookUp(signal), signal));
  }

  /** In ms. A token that never expires has none. */
  gauges(): Gauge[] {
    const { clock } = this.#world;
    const nowMs = clock.monotonicMs();
    const values = {
      token_last_renewal: this.#renewedAtMs === undefined ? undefined : nowMs - this.#renewedAtMs,
      token_next_renewal: this.#nextTryMs === undefined ? undefined : this.#nextTryMs - nowMs,
      token_ttl: this.#term && toMillis(between(clock.now(), this.#term.endsAt)),
    };
    return Object.entries(values).flatMap(([name, ms]) =>
      ms === undefined ? [] : gauge(`nomad.nomad.vault.${name}`, Math.max(Math.round(ms), 0)),
    );
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.#world;
    for (let pauseMs = FIRST_RETRY_MS; ;) {
      try {
        const dueAt = await this.#tend(signal);
        this.#note(undefined);
        if (dueAt === undefined) return void (this.#nextTryMs = undefined);
        pauseMs = FIRST_RETRY_MS;
        this.#nextTryMs = clock.monotonicMs() + toMillis(between(clock.now(), dueAt));
        await awaitInstant(clock, dueAt, signal);
      } catch (error) {
        signal.throwIfAborted();
        this.#note(error);
        this.#nextTryMs = clock.monotonicMs() + pauseMs;
        await sleep(clock, pauseMs, signal);
        pauseMs = Math.min(pauseMs * 2, LONGEST_RETRY_MS);
      }
    }
  }

  /** Gives when it is next due. Renewal comes first, so that a mistake in a role does not cost the token too. */
  async #tend(signal: AbortSignal): Promise<UnixNanos | undefined> {
    const { clock, log } = this.#world;
    const info = await this.#lookUp(signal);
    if (info.ttl > 0) {
      const [moment, fullLife] = [momentIn(this.#world), seconds(info.creation_ttl)];
      const grant = info.renewable
        ? await renewToken(this.vault, this.as(), fullLife, signal)
        : { lease_duration: info.ttl, renewable: false };
      if (info.renewable) this.#renewedAtMs = clock.monotonicMs();
      const isLast = this.#term?.next === "replace";
      this.#term = renewedTerm({ fullLife }, grant, moment);
      if (this.#term.next === "replace" && !isLast)
        log.warn(
          { expires: toTimestamp(this.#term.endsAt) },
          "Vault will not renew the servers' token in full: give them a periodic one before it expires",
        );
    }
    this.#standing = await this.#examine(info, signal).catch((error: unknown) => {
      if (!hasCode(error, "unavailable")) this.#standing = undefined;
      throw error;
    });
    const term = this.#term;
    // A period that is shorter than its first life looks like an end too, so renewal goes on regardless.
    return term && (term.next === "renew" ? term.dueAt : halfwayTo(term.endsAt, clock.now()));
  }

  #lookUp(signal: AbortSignal): Promise<TokenInfo> {
    return lookUpToken(this.vault, this.as(), undefined, signal).catch(
      failing("cannot look up the servers' token"),
    );
  }

  async #examine(info: TokenInfo, signal: AbortSignal): Promise<Standing> {
    const { role: configured, entityAlias } = this.options;
    const role = configured || info.role || "";
    if (entityAlias !== "") {
      const rules =
        role &&
        (await readRole(this.vault, this.as(), role, signal).catch(
          failing(`cannot read the token role ${quote(role)}`),
        ));
      if (!rules)
        throw new DroverError("invalid", "create_with_entity_alias needs a token role: set create_from_role");
      if (!allowsAlias(rules, entityAlias))
        throw new DroverError(
          "invalid",
          `create_with_entity_alias ${quote(entityAlias)} is not among the allowed_entity_aliases of the token role ${quote(role)}`,
        );
    }
    return { role, isRoot: info.policies?.includes("root") ?? false };
  }

  #note(error: unknown): void {
    const { log } = this.#world;
    const [before, problem] = [this.#problem, error].map((one) => (one === undefined ? "" : messageOf(one)));
    this.#problem = error;
    this.#looked.notify();
    if (problem === before) return;
    if (error === undefined) log.info("Vault accepts the servers' token again");
    else if (hasCode(error, "unavailable")) log.warn({ problem }, "cannot reach Vault; retrying");
    else log.error({ problem }, "the vault block is misconfigured, so tasks with policies get no token");
  }
}

function halfwayTo(end: UnixNanos, now: UnixNanos): UnixNanos {
  return after(now, nanos(Math.max(between(now, end) / 2, seconds(1))));
}

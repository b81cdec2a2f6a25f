// Lets a request in, or refuses it. Every way into a server's operations leads through here.
import { ANYONE, type Bearer, NOBODY, type Principal, principalOf, readNodeToken } from "@drover/acl";
import {
  type Auditor,
  audited,
  auditedStream,
  authorize,
  type Operation,
  operations,
  permissionDenied,
  type Request,
} from "@drover/api";
import { between, type Cancel, childOf, type Clock, DroverError, toMillis } from "@drover/base";
import type { Observed, ReplicatedState } from "@drover/fsm";
import type { ServerOptions } from "../context.js";
import { bearerOf } from "./bearers.js";
import { directoryOf } from "./directory.js";

const MOST_REMEMBERED = 1024;

/** A request's leave to go on. */
export interface Admission {
  readonly principal: Principal;
  /** Calls back once, when it may no longer hold. Call it before the next entry is applied. */
  watch(onDoubt: () => void): Cancel;
}

/** An admission that is kept up to date. */
export interface Pass {
  readonly principal: Principal;
  /** Aborts with the refusal, once the request would be refused. */
  readonly signal: AbortSignal;
}

const forGood = (principal: Principal): Admission => ({ principal, watch: () => () => {} });
const [UNGUARDED, UNIDENTIFIED] = [forGood(ANYONE), forGood(NOBODY)];

const unknownToken = (): DroverError => permissionDenied("The token is not known, or no longer good.");

export class Guard {
  readonly isOn: boolean;
  readonly #state: ReplicatedState;
  readonly #clock: Clock;
  readonly #auditor: Auditor | undefined;
  /** By `Bearer.ID`. One is used again only while its policies are the very same rows. */
  readonly #principals = new Map<string, Principal>();

  constructor(state: ReplicatedState, clock: Clock, { acl, audit }: Pick<ServerOptions, "acl" | "audit">) {
    this.isOn = acl !== undefined;
    this.#state = state;
    this.#clock = clock;
    this.#auditor = audit && {
      log: audit,
      who: (token) => (this.isOn ? bearerOf(state.tables, token) : ANYONE),
    };
  }

  /** Judges by the tables as they are, so it belongs after a barrier. `parse` saves parsing the request twice. */
  admit(request: Request, parse?: () => { readonly body: unknown }, isOn = this.isOn): Admission {
    const { permission, needsAcls }: Operation = operations[request.name];
    if (needsAcls && !isOn)
      throw new DroverError("invalid", "ACL support disabled", {
        hint: "Set enabled = true in the acl block of every server.",
      });
    const token = request.credentials?.Token ?? "";
    if (!isOn && request.name !== "rights.read") return this.#admitAnyone(token);
    if (permission === "anyone") return UNIDENTIFIED;
    const observed = this.#state.observe((tables) => bearerOf(tables, token));
    if (!observed.value) throw unknownToken();
    const principal = this.#principalOf(observed.value);
    const leftMs =
      principal.ExpiresAt === null ? Infinity : toMillis(between(this.#clock.now(), principal.ExpiresAt));
    if (leftMs <= 0) throw permissionDenied("ACL token expired");
    authorize(principal, request, directoryOf(this.#state.tables), parse);
    return { principal, watch: (onDoubt) => this.#watch(observed, leftMs, onDoubt) };
  }

  /** Admits a stream, and admits it again whenever its token, a role or a policy changes. */
  async *escort(
    request: Request,
    wanted: AbortSignal,
    stream: (pass: Pass) => AsyncIterable<Uint8Array>,
  ): AsyncIterable<Uint8Array> {
    let admission = this.admit(request);
    const { controller, release } = childOf(wanted);
    const { signal } = controller;
    // It runs inside `apply`, so nothing that comes after a revocation is sent. Watching anew has to wait.
    const review = (): void => {
      cancel();
      try {
        admission = this.admit(request);
      } catch (refusal) {
        return controller.abort(refusal);
      }
      cancel = this.#clock.soon(renew);
    };
    const renew = (): void => {
      try {
        admission = this.admit(request);
        cancel = admission.watch(review);
      } catch (refusal) {
        controller.abort(refusal);
      }
    };
    let cancel = admission.watch(review);
    try {
      yield* stream({
        signal,
        get principal() {
          return admission.principal;
        },
      });
    } finally {
      cancel();
      release();
    }
  }

  audited<T>(request: Request, work: () => Promise<T>): Promise<T> {
    return this.#auditor ? audited(this.#auditor, request, work) : work();
  }

  auditedStream(request: Request, chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    return this.#auditor ? auditedStream(this.#auditor, request, chunks) : chunks;
  }

  /**
   * A node that acts for a task is checked even while ACLs are off. Servers that have lost their data would otherwise
   * tell its templates that every service is gone.
   */
  #admitAnyone(token: string): Admission {
    if (!readNodeToken(token)?.ward) return UNGUARDED;
    const observed = this.#state.observe((tables) => bearerOf(tables, token));
    if (!observed.value) throw unknownToken();
    return { principal: ANYONE, watch: (onDoubt) => observed.watch(onDoubt) };
  }

  #watch(observed: Observed<unknown>, leftMs: number, onDoubt: () => void): Cancel {
    const wake = (): void => {
      cancel();
      onDoubt();
    };
    const cancels = [observed.watch(wake)];
    if (leftMs < Infinity) cancels.push(this.#clock.after(Math.ceil(leftMs), wake));
    const cancel = (): void => cancels.forEach((one) => one());
    return cancel;
  }

  #principalOf(bearer: Bearer): Principal {
    const { ID, Policies, IsManagement } = bearer;
    const known = this.#principals.get(ID);
    const isSame =
      known?.IsManagement === IsManagement &&
      known.Policies.length === Policies.length &&
      known.Policies.every((policy, i) => policy === Policies[i]);
    if (isSame) return { rights: known.rights, ...bearer };
    if (this.#principals.size >= MOST_REMEMBERED) this.#principals.clear();
    const principal = principalOf(bearer);
    this.#principals.set(ID, principal);
    return principal;
  }
}

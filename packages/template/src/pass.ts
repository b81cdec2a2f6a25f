// What one rendering of a template remembers, and its way to the surroundings.
import { explain } from "@drover/base";
import type { Answer, Query, QueryKind, Questions } from "./data/queries.js";
import { Fault, LimitFault } from "./errors.js";
import type { Context } from "./execution/define.js";
import { MAX_QUERIES } from "./limits.js";
import { redacted } from "./redaction.js";
import type { Surroundings } from "./surroundings.js";
import { type Meter, waitFor, type Work } from "./values/meter.js";
import { Mapping } from "./values/value.js";

export interface PassContext extends Context {
  readonly pass: Pass;
}

const LONGEST_QUERY = 64 * 1024;
const STEPS_PER_QUERY = 20;
/** What lies outside is not ours to meter, so a template gets 2,000 such calls. */
const STEPS_PER_CALL_OUT = 5000;

export class Pass {
  readonly surroundings: Surroundings;
  readonly scratch = new Mapping();
  readonly used = new Map<string, Query>();
  readonly missing = new Map<string, Query>();
  readonly #meter: Meter;
  /** Each is looked up once, so that it cannot change in the middle of a pass. */
  readonly #answers = new Map<string, Answer | undefined>();
  readonly #kept = new Map<string, unknown>();

  constructor(surroundings: Surroundings, meter: Meter) {
    this.surroundings = surroundings;
    this.#meter = meter;
  }

  /** Gives `undefined`, and notes the query as missing, until there is an answer that is `enough`. */
  ask<K extends QueryKind>(
    kind: K,
    question: Questions[K],
    description: string,
    enough: (answer: Answer<K>) => boolean = () => true,
  ): Answer<K> | undefined {
    const key = `${kind} ${JSON.stringify(question)}`;
    if (key.length > LONGEST_QUERY)
      throw new LimitFault(`a query can be at most ${LONGEST_QUERY} bytes long`);
    const query = { kind, key, description, ...question } as Query;
    this.#meter.spend(STEPS_PER_QUERY + key.length / 16);
    if (!this.used.has(key)) this.#lookUp(query);
    const answer = this.#answers.get(key) as Answer<K> | undefined;
    if (answer !== undefined && enough(answer)) return answer;
    if (!this.missing.has(key)) this.missing.set(key, query);
    return undefined;
  }

  #lookUp(query: Query): void {
    if (this.used.size === MAX_QUERIES)
      throw new LimitFault(`a template can make at most ${MAX_QUERIES} queries`);
    this.#meter.allocate(8 * query.key.length);
    this.used.set(query.key, query);
    try {
      this.#answers.set(query.key, this.surroundings.lookUp(query));
    } catch (error) {
      throw this.fault(explain(error));
    }
  }

  /** Does costly work once in a pass, however often a loop asks for it. */
  *once<T>(key: string, make: () => Work<T>): Work<T> {
    if (!this.#kept.has(key)) this.#kept.set(key, yield* make());
    return this.#kept.get(key) as T;
  }

  *callOut<T>(call: (surroundings: Surroundings) => T | Promise<T>): Work<T> {
    if (this.#meter.tick(STEPS_PER_CALL_OUT)) yield;
    try {
      return yield* waitFor(call(this.surroundings));
    } catch (error) {
      throw this.fault(explain(error));
    }
  }

  /** For a reason that is not of our own wording, and so might quote a secret that was read. */
  fault(reason: string): Fault {
    const secrets = [...this.used.values()]
      .filter(({ kind }) => kind === "nomad.var" || kind === "connect.caleaf" || kind.startsWith("vault."))
      .flatMap(({ kind, key }) => secretsIn(kind, this.#answers.get(key)));
    return new Fault(redacted(reason, secrets).replace(/(?!\n)\p{Cc}/gu, "\uFFFD"));
  }
}

function secretsIn(kind: QueryKind, answer: unknown): string[] {
  if (kind === "nomad.var") return Object.values((answer as Answer<"nomad.var"> | undefined)?.Items ?? {});
  if (typeof answer === "string") return [answer];
  return typeof answer === "object" && answer
    ? Object.values(answer).flatMap((part) => secretsIn(kind, part))
    : [];
}

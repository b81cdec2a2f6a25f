// What an expression can see: names and functions. A scope also meters the work done under its root.
import { FatalFault } from "../fault.js";
import { MAX_WORK } from "../limits.js";
import type { Value } from "../values/value.js";

/** An argument as a function receives it. A fault in `read` is blamed on the argument's expression. */
export type Argument = <T>(read: (value: Value) => T) => T;

export interface HclFunction {
  readonly minArgs: number;
  readonly maxArgs: number;
  /** It only picks from or counts its arguments, so their size is no measure of its work. */
  readonly constantTime?: boolean;
  call(args: readonly Argument[]): Value;
}

export interface Environment {
  readonly functions?: ReadonlyMap<string, HclFunction>;
  /** A reference to an unknown name becomes its own text, `${like.this}`, for a later stage to fill in. */
  readonly keepsUnknownNames?: boolean;
}

export class Scope {
  readonly environment: Environment;
  readonly #names: ReadonlyMap<string, Value>;
  readonly #parent: Scope | undefined;
  readonly #meter: { work: number };

  private constructor(environment: Environment, names: ReadonlyMap<string, Value>, parent?: Scope) {
    this.environment = environment;
    this.#names = names;
    this.#parent = parent;
    this.#meter = parent ? parent.#meter : { work: 0 };
  }

  static root(environment: Environment = {}): Scope {
    return new Scope(environment, new Map());
  }

  with(names: Iterable<readonly [string, Value]>, environment = this.environment): Scope {
    return new Scope(environment, new Map(names), this);
  }

  lookUp(name: string): Value | undefined {
    return this.#names.has(name) ? this.#names.get(name) : this.#parent?.lookUp(name);
  }

  *names(): Iterable<string> {
    yield* this.#names.keys();
    if (this.#parent) yield* this.#parent.names();
  }

  charge(work: number): void {
    if ((this.#meter.work += work) <= MAX_WORK) return;
    throw new FatalFault(
      "Evaluating this file takes more than the limit on work. Look for loops within loops.",
    );
  }
}

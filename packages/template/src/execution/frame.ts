import { Fault } from "../errors.js";
import type { Meter } from "../values/meter.js";
import type { Value } from "../values/value.js";

/** `undefined` is Go's "no value", which is more forgiving than nil: any field of it is no value again. */
export type Outcome = Value | undefined;

interface Variable {
  readonly name: string;
  value: Outcome;
  readonly outer: Variable | undefined;
}

const VARIABLES_PER_STEP = 16;
const BYTES_PER_VARIABLE = 48;

/** The variables of one call of a template. A block ends its own by putting back the `innermost` that it found. */
export class Frame {
  innermost: Variable;
  readonly #meter: Meter;

  constructor(dot: Outcome, meter: Meter) {
    this.innermost = { name: "$", value: dot, outer: undefined };
    this.#meter = meter;
  }

  declare(name: string, value: Outcome): void {
    this.#meter.allocate(BYTES_PER_VARIABLE);
    this.innermost = { name, value, outer: this.innermost };
  }

  find(name: string): Variable {
    let passed = 0;
    let variable: Variable | undefined = this.innermost;
    for (; variable && variable.name !== name; passed++) variable = variable.outer;
    this.#meter.spend(passed / VARIABLES_PER_STEP);
    if (!variable) throw new Fault("undefined variable");
    return variable;
  }
}

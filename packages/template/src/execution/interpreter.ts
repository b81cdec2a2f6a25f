// Runs a template's statements, and gathers what they write.
import { Fault, LimitFault } from "../errors.js";
import { display } from "../format/print.js";
import { BYTES_PER_STEP, inUnits, MAX_CALL_DEPTH, MAX_FILE_BYTES } from "../limits.js";
import { excerpt } from "../syntax/scanner.js";
import type { Body, Choice, Loop, Statement } from "../syntax/tree.js";
import { Builder } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import { Channel, followed, int64, Integer, isTrue, List, Mapping, type Value } from "../values/value.js";
import { described, NO_VALUE } from "./built-ins.js";
import type { Context } from "./define.js";
import { Evaluator, located, type Setting } from "./evaluator.js";
import { Frame, type Outcome } from "./frame.js";

type Jump = "break" | "continue" | undefined;

/** One call of a template. */
interface Call<C extends Context> {
  readonly frame: Frame;
  readonly evaluator: Evaluator<C>;
  readonly output: Builder;
}

/** A range holds a sorted copy of its map until it ends. */
const BYTES_PER_ENTRY = 80;

export class Interpreter<C extends Context> {
  readonly #setting: Setting<C>;
  readonly #meter: Meter;
  #depth = 0;

  /** `more` is what its functions get in their context, beside what all functions do. */
  constructor(setting: Omit<Setting<C>, "context">, meter: Meter, more: Omit<C, keyof Context>) {
    const context: Context = {
      meter,
      expand: (name, dot) => this.#text(name, dot ?? undefined, new Builder()),
    };
    this.#setting = { ...setting, context: { ...more, ...context } as C };
    this.#meter = meter;
  }

  run(dot: Outcome): Work<Bytes> {
    return this.#text("", dot, new Builder(checkOutput));
  }

  *#text(name: Bytes, dot: Outcome, output: Builder): Work<Bytes> {
    if (!this.#setting.template.bodies.has(name)) throw new Fault("no template has that name");
    yield* this.#invoke(name, dot, output);
    return output.finish();
  }

  *#invoke(name: Bytes, dot: Outcome, output: Builder): Work<void> {
    const body = this.#setting.template.bodies.get(name);
    if (!body) throw new Fault(`template ${excerpt(name)} not defined`);
    if (this.#depth++ > MAX_CALL_DEPTH)
      throw new LimitFault(`templates can call each other at most ${MAX_CALL_DEPTH} deep`);
    const frame = new Frame(dot, this.#meter);
    // Not `yield*`, which would put every level of a recursion on the stack.
    yield this.#body(body, dot, { frame, output, evaluator: new Evaluator(this.#setting, frame) });
    this.#depth--;
  }

  *#body(body: Body, dot: Outcome, call: Call<C>): Work<Jump> {
    const { innermost } = call.frame;
    let jump: Jump;
    for (const statement of body) {
      try {
        if (this.#meter.tick()) yield;
        if (statement.kind === "text") this.#write(statement.text, call);
        else jump = yield* this.#statement(statement, dot, call);
      } catch (error) {
        throw located(error, this.#setting.template, statement.at);
      }
      if (jump) break;
    }
    call.frame.innermost = innermost;
    return jump;
  }

  *#statement(statement: Exclude<Statement, { kind: "text" }>, dot: Outcome, call: Call<C>): Work<Jump> {
    switch (statement.kind) {
      case "action": {
        const value = yield* call.evaluator.pipeline(statement.pipeline, dot);
        if (statement.pipeline.variables.length > 0) return undefined;
        if (value instanceof Channel) throw new Fault("the result of loop can only be ranged over");
        this.#write(value === undefined ? NO_VALUE : yield* display(followed(value), this.#meter), call);
        return undefined;
      }
      case "template": {
        const { name, pipeline } = statement;
        yield* this.#invoke(name, pipeline && (yield* call.evaluator.pipeline(pipeline, dot)), call.output);
        return undefined;
      }
      case "break":
      case "continue":
        return statement.kind;
      default: {
        const { innermost } = call.frame;
        const jump = yield* statement.kind === "range"
          ? this.#loop(statement, dot, call)
          : this.#choose(statement, dot, call);
        call.frame.innermost = innermost;
        return jump;
      }
    }
  }

  *#choose({ kind, branches, otherwise }: Choice, dot: Outcome, call: Call<C>): Work<Jump> {
    for (const { pipeline, body } of branches) {
      const value = yield* call.evaluator.pipeline(pipeline, dot);
      if (isTrue(value ?? null)) return yield* this.#body(body, kind === "with" ? value : dot, call);
    }
    return yield* this.#body(otherwise, dot, call);
  }

  *#loop({ pipeline, body, otherwise }: Loop, dot: Outcome, call: Call<C>): Work<Jump> {
    const subject = (yield* call.evaluator.pipeline(pipeline, dot)) ?? null;
    const [elementVariable, keyVariable] = pipeline.variables.map((name) => call.frame.find(name)).reverse();
    let empty = true;
    for (const [key, element] of yield* this.#turnsOf(subject, keyVariable !== undefined)) {
      empty = false;
      if (this.#meter.tick()) yield;
      if (keyVariable) keyVariable.value = key;
      if (elementVariable) elementVariable.value = element;
      if ((yield* this.#body(body, element, call)) === "break") break;
    }
    // As in Go, a `break` in the `else` of a range ends that range, and not the one around it.
    return empty && (yield* this.#body(otherwise, dot, call)) === "continue" ? "continue" : undefined;
  }

  *#turnsOf(subject: Value, withKeys: boolean): Work<Iterable<readonly [Value, Value]>> {
    if (subject === null) return [];
    const value = followed(subject);
    if (value instanceof List) return numbered(value.items);
    if (value instanceof Channel) return numbered(drained(value));
    if (value instanceof Mapping) {
      this.#meter.allocate(value.entries.size * BYTES_PER_ENTRY);
      return yield* inKeyOrder(value, this.#meter);
    }
    if (typeof value !== "bigint" && !(value instanceof Integer))
      throw new Fault(`cannot range over ${described(subject)}`);
    if (withKeys) throw new Fault("a range over an integer takes one variable");
    return numbered(below(value));
  }

  #write(text: Bytes, { output }: Call<C>): void {
    output.add(text);
    this.#meter.spend(text.length / BYTES_PER_STEP);
    this.#meter.allocate(text.length);
  }
}

function checkOutput(length: number): void {
  if (length > MAX_FILE_BYTES)
    throw new LimitFault(`a template can write at most ${inUnits(MAX_FILE_BYTES)}`);
}

function* numbered(values: Iterable<Value>): Generator<readonly [bigint, Value]> {
  let index = 0n;
  for (const value of values) yield [index++, value];
}

function* drained(channel: Channel): Generator<Value> {
  while (channel.next < channel.end) yield int64(channel.next++);
}

function* below(end: bigint | Integer): Generator<Value> {
  const isPlain = typeof end === "bigint";
  for (let count = 0n; count < (isPlain ? end : end.value); count++)
    yield isPlain ? count : new Integer(end.kind, count, end.type);
}

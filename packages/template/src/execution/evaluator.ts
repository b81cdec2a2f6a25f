// Works out what a pipeline gives: its operands, fields and calls.
import { lookUp } from "@drover/base";
import { Fault, TemplateError } from "../errors.js";
import { excerpt } from "../syntax/scanner.js";
import type { NumberLiteral, Operand, Pipeline, Template, Term } from "../syntax/tree.js";
import { adviceOn } from "../values/compare.js";
import { stepsToRead, type Work } from "../values/meter.js";
import { fitsInt } from "../values/numerals.js";
import { Complex, followed, Mapping, Struct, traitsOf, Typed, typeOf, type Value } from "../values/value.js";
import { described } from "./built-ins.js";
import { type Context, fixed, isWork, type Parameter, type TemplateFunction } from "./define.js";
import type { Frame, Outcome } from "./frame.js";

export interface Setting<C> {
  readonly template: Template;
  readonly context: C;
  /** Throws a `Fault` for one that may not be called. */
  functionNamed(name: string): TemplateFunction<C>;
  readonly errorOnMissingKey: boolean;
}

/** What a command is given: the operands after it, and the result of the command before. */
interface Input {
  readonly args: readonly Operand[];
  readonly piped: readonly [] | readonly [Outcome];
}

const NOTHING: Input = { args: [], piped: [] };

export class Evaluator<C extends Context> {
  readonly #setting: Setting<C>;
  readonly #frame: Frame;

  constructor(setting: Setting<C>, frame: Frame) {
    this.#setting = setting;
    this.#frame = frame;
  }

  *pipeline({ commands, variables, declares }: Pipeline, dot: Outcome): Work<Outcome> {
    let piped: Input["piped"] = [];
    for (const { head, args } of commands)
      piped = [(yield* this.#operand(head, dot, { args, piped })) ?? undefined] as const;
    for (const name of variables) {
      if (declares) this.#frame.declare(name, piped[0]);
      else this.#frame.find(name).value = piped[0];
    }
    return piped[0];
  }

  *#operand({ at, term, fields }: Operand, dot: Outcome, input: Input): Work<Outcome> {
    try {
      if (this.#setting.context.meter.tick(1 + fields.length)) yield;
      const own = fields.length === 0 ? input : NOTHING;
      let value: Outcome;
      if (term.kind === "function") value = yield* this.#call(term.name, undefined, dot, own);
      else if (countOf(own) > 0) throw new Fault("this is not a function, and takes no arguments");
      else value = term.kind === "group" ? yield* this.pipeline(term.pipeline, dot) : this.#plain(term, dot);
      for (let index = 0; index < fields.length; index++) {
        const [name = "", given] = [fields[index], index === fields.length - 1 ? input : NOTHING];
        const method = value === undefined ? undefined : methodOf(value, name);
        value = method ? yield* this.#call(name, method, dot, given) : this.#field(value, name, given);
      }
      return value;
    } catch (error) {
      throw located(error, this.#setting.template, at);
    }
  }

  #plain(term: Exclude<Term, { kind: "function" | "group" }>, dot: Outcome): Outcome {
    switch (term.kind) {
      case "dot":
        return dot;
      case "variable":
        return this.#frame.find(term.name).value;
      case "constant":
        return term.value;
      case "number":
        return this.#number(naturalValue(term));
      case "nil":
        throw new Fault("nil is not a command");
    }
  }

  /** An int or a float is the template's own, and any other is made anew. */
  #number(value: Value): Value {
    return value instanceof Typed ? this.#setting.context.meter.made(value) : value;
  }

  #field(receiver: Outcome, name: string, input: Input): Outcome {
    const { errorOnMissingKey } = this.#setting;
    if (receiver === undefined && !errorOnMissingKey) return undefined;
    const holder = followed(receiver ?? null);
    let value: Outcome;
    if (holder instanceof Struct) value = lookUp(holder.fields, name);
    if (holder instanceof Mapping) {
      value = holder.entries.get(name);
      if (value === undefined && errorOnMissingKey)
        throw new Fault(`map has no entry for key ${excerpt(name)}`);
      if (value === undefined) value = holder.of.zero;
    }
    if (value === undefined) throw new Fault(`${described(receiver ?? null)} has no field ${excerpt(name)}`);
    if (countOf(input) > 0) throw new Fault(`${excerpt(name)} is not a method, and takes no arguments`);
    return value;
  }

  *#call(name: string, method: TemplateFunction<C> | undefined, dot: Outcome, input: Input): Work<Value> {
    const { context } = this.#setting;
    try {
      const callee = method ?? this.#setting.functionNamed(name);
      const { parameters, rest, metersItself } = callee;
      const count = countOf(input);
      if (count < parameters.length || (count > parameters.length && !rest))
        throw new Fault(
          `it takes ${rest ? "at least " : ""}${argumentCount(parameters.length)}, not ${count}`,
        );
      const args: unknown[] = [];
      for (let index = 0; index < count; index++) {
        const [parameter, operand] = [(parameters[index] ?? rest) as Parameter<unknown>, input.args[index]];
        const given = operand ? yield* this.#argument(operand, parameter, dot) : input.piped[0];
        const value = given === undefined ? parameter.nil : given;
        const read = value === undefined ? undefined : parameter.read(value);
        if (value === undefined || read === undefined) throw mismatch(index, parameter, given);
        if (callee.stopsAt?.(value)) return value;
        if (context.meter.tick(metersItself ? 0 : stepsToRead(value))) yield;
        args.push(read);
      }
      const result = callee.call(args, context);
      const value = isWork(result) ? yield* result : result;
      return metersItself ? value : context.meter.made(value);
    } catch (error) {
      throw error instanceof Fault ? new Fault(`error calling ${name}: ${error.message}`) : error;
    }
  }

  *#argument(operand: Operand, parameter: Parameter<unknown>, dot: Outcome): Work<Outcome> {
    const { term } = operand;
    this.#setting.context.meter.spend(term.kind === "nil" || term.kind === "number" ? 1 : 0);
    if (term.kind === "nil") return undefined;
    if (term.kind === "number") return this.#number(parameter.literal?.(term) ?? naturalValue(term));
    return yield* this.#operand(operand, dot, NOTHING);
  }
}

/** Gives a fault its place. Any other error has one already, or is not the template's. */
export function located(error: unknown, { source }: Template, at: number): unknown {
  return error instanceof Fault ? new TemplateError(source, at, error.message) : error;
}

function methodOf(receiver: Value, name: string): TemplateFunction | undefined {
  const traits = traitsOf(receiver);
  if (name === "String" && traits?.text) return fixed([], traits.text);
  return lookUp(traits?.methods?.(), name) as TemplateFunction | undefined;
}

function naturalValue({ form, integer, real, imaginary }: NumberLiteral): Value {
  if (form !== "integer") return form === "float" ? real : new Complex(real, imaginary);
  if (integer === undefined || !fitsInt(integer)) throw new Fault("this number overflows int");
  return integer;
}

function countOf({ args, piped }: Input): number {
  return args.length + piped.length;
}

function argumentCount(count: number): string {
  return count === 1 ? "1 argument" : `${count} arguments`;
}

function mismatch(index: number, { type }: Parameter<unknown>, given: Outcome): Fault {
  const found = given === undefined || given === null ? "nil" : typeOf(given) + adviceOn(given);
  return new Fault(`argument ${index + 1} must be ${type}, not ${found}`);
}

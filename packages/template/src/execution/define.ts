// How a function is declared: the type of each parameter, and a body that gets the arguments and then the context.
import type { Dictionary } from "@drover/base";
import type { NumberLiteral } from "../syntax/tree.js";
import type { Bytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { fitsInt } from "../values/numerals.js";
import { DICT, Integer, List, Mapping, Typed, type Value } from "../values/value.js";

export interface Context {
  readonly meter: Meter;
  /** Runs a template that was named with `define`, and gives its text. */
  expand(name: Bytes, dot: Value): Work<Bytes>;
}

export interface Parameter<T> {
  /** The name of its type. */
  readonly type: string;
  /** Gives `undefined` for a value of another type. */
  read(value: Value): T | undefined;
  /** What `nil`, or no value at all, stands for. Only some types have one. */
  readonly nil?: Value;
  /** What a number in the source becomes, where it can take this type. */
  literal?(number: NumberLiteral): Value | undefined;
}

export interface TemplateFunction<C = Context> {
  readonly parameters: readonly Parameter<unknown>[];
  readonly rest: Parameter<unknown> | undefined;
  /** Otherwise a call is charged for reading its arguments and for making its result. */
  readonly metersItself: boolean;
  /** Ends the evaluation of arguments at the first for which it holds, and makes that one the result. */
  readonly stopsAt?: (value: Value) => boolean;
  readonly call: (args: readonly unknown[], context: C) => Value | Work<Value>;
}

export type Functions<C = Context> = Dictionary<TemplateFunction<C>>;

type Parameters<Args> = { readonly [Index in keyof Args]: Parameter<Args[Index]> };
type Body<Args extends unknown[]> = NoInfer<(...args: Args) => Value | Work<Value>>;

export function fixed<Args extends unknown[], C = Context>(
  parameters: Parameters<Args>,
  body: Body<[...Args, C]>,
): TemplateFunction<C> {
  return {
    parameters,
    rest: undefined,
    metersItself: false,
    call: (args, context) => body(...(args as Args), context),
  };
}

/** The body gets the further arguments as one array, after the fixed ones. */
export function variadic<Args extends unknown[], Rest, C = Context>(
  parameters: Parameters<Args>,
  rest: Parameter<Rest>,
  body: Body<[...Args, Rest[], C]>,
): TemplateFunction<C> {
  const count = parameters.length;
  return {
    parameters,
    rest,
    metersItself: false,
    call: (args, context) =>
      body(...([...args.slice(0, count), args.slice(count), context] as [...Args, Rest[], C])),
  };
}

export function isWork(result: Value | Work<Value>): result is Work<Value> {
  return typeof result === "object" && result !== null && !(result instanceof Typed);
}

/** For a function that takes constant time and gives back what exists already, or that does its own counting. */
export function selfMetered<C>(definition: TemplateFunction<C>): TemplateFunction<C> {
  return { ...definition, metersItself: true };
}

export const anything: Parameter<Value> = { type: "any value", read: (value) => value, nil: null };

export const string: Parameter<Bytes> = {
  type: "string",
  read: (value) => (typeof value === "string" ? value : undefined),
};

export const bool: Parameter<boolean> = {
  type: "bool",
  read: (value) => (typeof value === "boolean" ? value : undefined),
};

/** An int with all its bits. */
export const exactInt: Parameter<bigint> = {
  type: "int",
  read: (value) => (typeof value === "bigint" ? value : undefined),
  literal: ({ integer }) => (integer !== undefined && fitsInt(integer) ? integer : undefined),
};

/** An int that is a count or a position, where a limit is met long before precision is lost. */
export const int: Parameter<number> = {
  ...exactInt,
  read: (value) => (typeof value === "bigint" ? Number(value) : undefined),
};

/** An integer of a type such as `time.Duration`, which a literal can take and an int cannot. */
export function integerOfType(type: string): Parameter<bigint> {
  return {
    type,
    read: (value) => (value instanceof Integer && value.type === type ? value.value : undefined),
    literal: ({ integer }) =>
      integer !== undefined && fitsInt(integer) ? new Integer("int64", integer, type) : undefined,
  };
}

export const float: Parameter<number> = {
  type: "float64",
  read: (value) => (typeof value === "number" ? value : undefined),
  literal: ({ real, imaginary }) => (imaginary === 0 ? real : undefined),
};

export function listOf<T extends Value>(element: string): Parameter<readonly T[]> {
  return {
    type: `[]${element}`,
    read: (value) => (value instanceof List && value.element === element ? (value.items as T[]) : undefined),
    nil: new List(null, element),
  };
}

export const dict: Parameter<Mapping> = {
  type: DICT.name,
  read: (value) => (value instanceof Mapping && value.of === DICT ? value : undefined),
  get nil() {
    return new Mapping(null);
  },
};

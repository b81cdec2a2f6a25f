// How a function is declared: a reader for each parameter, and a body that gets what they read.
import type { Argument, HclFunction } from "../evaluation/scope.js";
import type { Value } from "../values/value.js";

export type Functions = Readonly<Record<string, HclFunction>>;

type Reader<T> = (value: Value) => T;
type Readers<Params> = { readonly [Index in keyof Params]: Reader<Params[Index]> };

export const anyValue: Reader<Value> = (value) => value;

export function fixed<Params extends unknown[]>(
  readers: Readers<Params>,
  body: (...params: Params) => Value,
): HclFunction {
  return {
    minArgs: readers.length,
    maxArgs: readers.length,
    call: (args) => body(...readAll(readers, args)),
  };
}

/** After the fixed parameters come between `min` and `max` more, which the body gets first, as one array. */
export function variadic<Params extends unknown[], Rest>(
  readers: Readers<Params>,
  { each, min = 0, max = Infinity }: { each: Reader<Rest>; min?: number; max?: number },
  body: (rest: Rest[], ...params: Params) => Value,
): HclFunction {
  return {
    minArgs: readers.length + min,
    maxArgs: readers.length + max,
    call(args) {
      const params = readAll(readers, args);
      return body(
        args.slice(readers.length).map((arg) => arg(each)),
        ...params,
      );
    },
  };
}

export function constantTime(definition: HclFunction): HclFunction {
  return { ...definition, constantTime: true };
}

function readAll<Params extends unknown[]>(readers: Readers<Params>, args: readonly Argument[]): Params {
  return readers.map((reader, index) => (args[index] as Argument)(reader)) as Params;
}

// The kinds of setting that recur in an agent's configuration.
import { isAbsolute } from "node:path";
import { type Duration, millis, quote } from "@drover/base";
import { about, duration, type Field, int, number, obsolete, type Problem, unsupported } from "@drover/model";

type Unstored<Name extends string> = Record<Name, Field<unknown, never>>;

/** The floor catches a forgotten unit: a bare 30 would be nanoseconds. */
export const period = (): Field<number | string, Duration> => duration({ min: millis(1) });

export const port = (): Field<number, number> => int({ min: 1, max: 65535 });

export const percentage = (): Field<number, number> => number({ min: 0, max: 100 }).zeroMeansUnset();

/** Settings that only tune Nomad's internals. Each earns a warning. */
export function internals<const Name extends string>(...names: Name[]): Unstored<Name> {
  return each(names, obsolete().because("It tunes a part of Nomad that drover does not have."));
}

/** Settings of a feature that this version lacks. Each is refused, unless it is zero. */
export function lacking<const Name extends string>(reason: string, ...names: Name[]): Unstored<Name> {
  return each(names, unsupported().because(reason));
}

function each<Name extends string>(names: Name[], field: Field<unknown, never>): Unstored<Name> {
  return Object.fromEntries(names.map((name) => [name, field])) as Unstored<Name>;
}

export function* absolutePath(key: string, path: string): Iterable<Problem> {
  if (path !== "" && !isAbsolute(path)) yield about(key, `${quote(path)} must be an absolute path.`);
}

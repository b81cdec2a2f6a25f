// How values and functions refuse. They know no source, so the evaluator adds the place on the way out.
// `try` and conditionals discard most faults, so nothing is rendered until one leaves the package.
import { didYouMean, HclError, FatalError } from "./problems.js";
import type { Span } from "./source.js";

export class Fault extends Error {
  span: Span | undefined;
  /** A name that was not found, and those that exist. */
  readonly unknown: { readonly name: string; readonly among: Iterable<string> } | undefined;

  constructor(message: string, unknown?: Fault["unknown"]) {
    super(message);
    this.unknown = unknown;
  }
}

/** A fault that `try` does not catch. */
export class FatalFault extends Fault {}

/** Runs `work`, blaming `span` for a fault that has no place yet. */
export function at<T>(span: Span, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault) error.span ??= span;
    throw error;
  }
}

/** Runs `work`, turning a fault into an error for the user. */
export function reportAt<T>(span: Span, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const { message, unknown } = error;
    const hint = unknown && didYouMean(unknown.name, unknown.among);
    const problems = [{ span: error.span ?? span, message, hint }];
    throw error instanceof FatalFault ? new FatalError(problems) : new HclError(problems);
  }
}

/** The result of `work`, or the fault that stopped it. */
export function outcomeOf<T>(work: () => T): T | Fault {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault && !(error instanceof FatalFault)) return error;
    throw error;
  }
}

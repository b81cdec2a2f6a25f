// Drives work to its end: at once, or with pauses.
import { breathe, type Clock, invariant, lookUp, present, unlessAborted } from "@drover/base";
import { MAX_STEPS_AT_ONCE } from "../limits.js";
import type { Template } from "../syntax/tree.js";
import { toText } from "../values/bytes.js";
import { Meter, type Work } from "../values/meter.js";
import type { Value } from "../values/value.js";
import { builtIns } from "./built-ins.js";
import type { Context, Functions, TemplateFunction } from "./define.js";
import { Interpreter } from "./interpreter.js";

/** Runs a template to its end without a pause, on functions that wait for nothing. Throws a `TemplateError`. */
export function execute(template: Template, functions: Functions, dot?: Value): string {
  const functionNamed = (name: string): TemplateFunction =>
    present(
      lookUp(functions, name) ?? lookUp(builtIns, name),
      "a template is parsed for the functions that it gets",
    );
  const setting = { template, functionNamed, errorOnMissingKey: false };
  const work = flattened(new Interpreter<Context>(setting, new Meter(MAX_STEPS_AT_ONCE), {}).run(dot));
  for (;;) {
    const step = work.next();
    if (step.done) return toText(step.value);
    invariant(step.value === undefined, "a function that runs synchronously waits for nothing");
  }
}

export async function runPolitely<T>(work: Work<T>, clock: Clock, signal: AbortSignal): Promise<T> {
  const steps = flattened(work);
  signal.throwIfAborted();
  for (let step = steps.next(); ;) {
    if (step.done) return step.value;
    const [waited] = await Promise.allSettled([
      step.value ? unlessAborted(step.value, signal) : breathe(clock),
    ]);
    signal.throwIfAborted();
    step = waited.status === "fulfilled" ? steps.next(waited.value) : steps.throw(waited.reason);
  }
}

/** Runs the work that work yields on a stack of its own, and passes on only the pauses and promises. */
function* flattened<T>(work: Work<T>): Generator<Promise<unknown> | undefined, T, unknown> {
  const stack: Work<unknown>[] = [work];
  let [sent, failed]: [unknown, boolean] = [undefined, false];
  for (let top; (top = stack.at(-1));) {
    let step;
    try {
      step = failed ? top.throw(sent) : top.next(sent);
    } catch (error) {
      [sent, failed] = [error, true];
      stack.pop();
      continue;
    }
    [sent, failed] = [step.value, false];
    if (step.done) stack.pop();
    else if (step.value && !(step.value instanceof Promise)) stack.push(step.value);
    else {
      try {
        sent = yield step.value ?? undefined;
      } catch (error) {
        [sent, failed] = [error, true];
      }
    }
  }
  if (failed) throw sent;
  return sent as T;
}

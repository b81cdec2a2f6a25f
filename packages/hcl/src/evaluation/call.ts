// Function calls, and the three forms that look like calls but take their arguments unevaluated.
import { quote } from "@drover/base";
import { at, Fault, outcomeOf } from "../fault.js";
import type { Span } from "../source.js";
import type { Expression, ExpressionOf } from "../syntax/tree.js";
import { asItems } from "../values/coerce.js";
import { convert } from "../values/types.js";
import { checkWeight, type Value, weightOf } from "../values/value.js";
import type { Argument, HclFunction, Scope } from "./scope.js";
import { typeNamedBy } from "./type-constraint.js";

type Evaluate = (expression: Expression) => Value;
type Arity = Pick<HclFunction, "minArgs" | "maxArgs">;
type Form = Arity & { apply(args: readonly Expression[], evaluate: Evaluate, scope: Scope): Value };

const forms = new Map(
  Object.entries<Form>({
    try: {
      minArgs: 1,
      maxArgs: Infinity,
      apply(args, evaluate, scope) {
        for (const arg of args.slice(0, -1)) {
          const outcome = tentatively(scope, () => evaluate(arg));
          if (!(outcome instanceof Fault)) return outcome;
        }
        return evaluate(args.at(-1) as Expression);
      },
    },
    can: {
      minArgs: 1,
      maxArgs: 1,
      apply: ([arg], evaluate, scope) =>
        !(tentatively(scope, () => evaluate(arg as Expression)) instanceof Fault),
    },
    convert: {
      minArgs: 2,
      maxArgs: 2,
      apply([arg, type], evaluate, scope) {
        const value = evaluate(arg as Expression);
        scope.charge(weightOf(value));
        return convert(value, typeNamedBy(type as Expression, evaluate));
      },
    },
  }),
);

/** Throwing costs about as much as this much other work. */
const FAULT_WORK = 1024;

export function tentatively(scope: Scope, work: () => Value): Value | Fault {
  const outcome = outcomeOf(work);
  if (outcome instanceof Fault) scope.charge(FAULT_WORK);
  return outcome;
}

export function call({ name, args, spread }: ExpressionOf<"call">, scope: Scope, evaluate: Evaluate): Value {
  const form = forms.get(name);
  if (form) {
    if (spread) throw new Fault(`The arguments of ${name} cannot be expanded with "...".`);
    checkArity(name, form, args.length);
    return form.apply(args, evaluate, scope);
  }
  const { functions } = scope.environment;
  const callee = functions?.get(name);
  if (!callee) {
    throw new Fault(`There is no function ${quote(name)}.`, {
      name,
      among: [...forms.keys(), ...(functions?.keys() ?? [])],
    });
  }
  const given = args.flatMap((arg, index) => {
    const value = evaluate(arg);
    const values = spread && index === args.length - 1 ? at(arg.span, () => asItems(value)) : [value];
    if (spread || !callee.constantTime) scope.charge(weightOf(value));
    return values.map((item) => argument(item, arg.span));
  });
  checkArity(name, callee, given.length);
  const result = callee.call(given);
  if (callee.constantTime) return result;
  scope.charge(checkWeight(weightOf(result)));
  return typeof result === "string" ? result.normalize() : result;
}

export function argument(value: Value, span: Span): Argument {
  return (read) => at(span, () => read(value));
}

function checkArity(name: string, { minArgs, maxArgs }: Arity, count: number): void {
  if (count >= minArgs && count <= maxArgs) return;
  const [bound, limit] = count < minArgs ? ["at least ", minArgs] : ["at most ", maxArgs];
  const expected = `${minArgs === maxArgs ? "" : bound}${limit} argument${limit === 1 ? "" : "s"}`;
  throw new Fault(`${name} takes ${expected}, but was given ${count}.`);
}

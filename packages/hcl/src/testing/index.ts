import { seededRandom } from "@drover/base";
import { evaluate, type Files, parseBody, Scope, Source, standardFunctions, toPlain } from "../index.js";

/** The plain value of an expression, as the attribute `x` of a job file named `test.hcl`. */
export function valueOf(expression: string, files?: Files): unknown {
  const functions = standardFunctions({ random: seededRandom(1), files });
  const scope = Scope.root({ functions, keepsUnknownNames: true });
  const [attribute] = parseBody(new Source("test.hcl", `x = ${expression}`)).attributes;
  return attribute && toPlain(evaluate(attribute.value, scope));
}

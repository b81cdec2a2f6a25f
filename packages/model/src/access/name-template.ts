// Names with `${...}` in them, filled in at a login: a binding rule's, and a new token's.
import { type Dictionary, lookUp } from "@drover/base";

const PLACEHOLDER = /\$\{([^${}]*)\}/g;
const VARIABLE = /^(auth_method_(type|name)|value\.[\w.-]+)$/;

export function* problemsOfTemplate(field: string, template: string): Iterable<string> {
  const rest = template.replace(PLACEHOLDER, (whole, name: string) =>
    VARIABLE.test(name.trim()) ? "" : whole,
  );
  if (rest.includes("${"))
    yield `${field} can only refer to \${value.NAME}, \${auth_method_name} and \${auth_method_type}.`;
}

/** `isComplete` says that no variable was missing or empty. */
export function fillIn(template: string, values: Dictionary<string>): { text: string; isComplete: boolean } {
  let isComplete = true;
  const text = template.replace(PLACEHOLDER, (_, name: string) => {
    const value = lookUp(values, name.trim()) ?? "";
    isComplete &&= value !== "";
    return value;
  });
  return { text, isComplete };
}

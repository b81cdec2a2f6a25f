// The rules of a Consul policy, as far as they concern services and keys.
import { type Body, evaluate, isJson, parseJson, parseLegacyBody, Scope, Source, toPlain } from "@drover/hcl";
import { type Dictionary, isDictionary } from "@drover/base";

export interface Rule {
  /** Undefined at the top of a policy. */
  readonly namespace: Pattern | undefined;
  readonly resource: "service" | "key";
  readonly pattern: Pattern;
  readonly policy: string;
}

export interface Pattern {
  readonly text: string;
  readonly isPrefix: boolean;
}

/** Throws "invalid" for text that is neither HCL nor JSON. */
export function parseRules(text: string): Rule[] {
  const source = new Source("the policy", text);
  const plain = isJson(source)
    ? toPlain(evaluate(parseJson(source), Scope.root()))
    : plainOf(parseLegacyBody(source));
  return [...rulesIn(plain, undefined)];
}

/** As the same text would be in JSON, where a list stands for a block that is repeated. */
function plainOf({ attributes, blocks }: Body): Dictionary<unknown>[] {
  return [
    ...attributes.map(({ name, value }) => ({ [name]: toPlain(evaluate(value, Scope.root())) })),
    ...blocks.map(({ type, labels, body }) => ({
      [type]: labels.reduceRight<unknown>((inner, label) => ({ [label]: inner }), plainOf(body)),
    })),
  ];
}

function* rulesIn(body: unknown, namespace: Pattern | undefined): Iterable<Rule> {
  for (const [kind, labelled] of entriesOf(body)) {
    const [, resource, suffix] = /^(namespace|service|key)(_prefix)?$/.exec(kind) ?? [];
    for (const [text, inner] of entriesOf(labelled)) {
      const pattern = { text, isPrefix: suffix !== undefined };
      if (resource === "namespace" && !namespace) yield* rulesIn(inner, pattern);
      if (resource !== "service" && resource !== "key") continue;
      const policy = entriesOf(inner).findLast(([name]) => name === "policy")?.[1];
      if (typeof policy === "string") yield { namespace, resource, pattern, policy };
    }
  }
}

function entriesOf(value: unknown): [string, unknown][] {
  if (Array.isArray(value)) return value.flatMap(entriesOf);
  return isDictionary(value) ? Object.entries(value) : [];
}

// Gives each local its value, as `local.name`. Locals may be written in any order and may use each other.
import { groupBy, quote } from "@drover/base";
import {
  type Attribute,
  type Block,
  evaluate,
  fail,
  type Mapping,
  object,
  referencesTo,
  reportAt,
  type Scope,
  type Span,
  type Value,
} from "@drover/hcl";
import { definitionsIn } from "./declarations.js";

interface Local extends Attribute {
  readonly uses: readonly string[];
  /** It computes a local's name, or misspells one, so it goes as late as it can and sees all that are ready. */
  readonly seesAll: boolean;
}

/** `span` is blamed for what no single local is. */
export function resolveLocals(blocks: readonly Block[], scope: Scope, span: Span): Mapping {
  const values = new Map<string, Value>();
  for (const local of inOrderOfUse(localsIn(blocks))) {
    const visible = reportAt(local.span, () => {
      const names = object(
        local.seesAll ? values : local.uses.map((name) => [name, values.get(name) ?? null]),
      );
      if (local.seesAll) scope.charge(names.weight);
      return names;
    });
    values.set(local.name, evaluate(local.value, scope.with([["local", visible]])));
  }
  return reportAt(span, () => object(values));
}

function localsIn(blocks: readonly Block[]): Local[] {
  const definitions = blocks.filter(({ type }) => type === "locals").flatMap(definitionsIn);
  const names = new Set<string | undefined>();
  for (const { name, span } of definitions) {
    if (names.has(name)) fail(span, `Local ${quote(name)} is already defined.`);
    names.add(name);
  }
  return definitions.map((definition) => {
    const keys = [...new Set(referencesTo("local", definition.value).map(({ key }) => key))];
    const uses = keys.filter((key): key is string => names.has(key));
    return { ...definition, uses, seesAll: uses.length < keys.length };
  });
}

/** Without recursion, since a chain of locals can be longer than the stack is deep. */
function* inOrderOfUse(locals: readonly Local[]): Iterable<Local> {
  const users = groupBy(
    locals.flatMap((user) => user.uses.map((used) => ({ user, used }))),
    ({ used }) => used,
  );
  const waiting = new Map(locals.map((local) => [local, local.uses.length]));
  const [ready, late]: [Local[], Local[]] = [[], []];
  const release = (local: Local): void => {
    waiting.delete(local);
    (local.seesAll ? late : ready).push(local);
  };
  locals
    .filter(({ uses }) => uses.length === 0)
    .reverse()
    .forEach(release);
  for (let next; (next = ready.pop() ?? late.pop());) {
    yield next;
    for (const { user } of users.get(next.name) ?? []) {
      const left = (waiting.get(user) ?? 0) - 1;
      if (left === 0) release(user);
      else waiting.set(user, left);
    }
  }
  const [stuck] = waiting.keys();
  if (stuck)
    fail(stuck.span, `Local ${quote(stuck.name)} depends on locals that use each other in a circle.`);
}

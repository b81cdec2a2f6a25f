// Between operations and URLs, both ways.
import { type Dictionary, DroverError, groupBy, lookUp, mapValues, quote } from "@drover/base";
import type { Operation } from "./operation.js";
import { type OperationName, operations } from "./table.js";
import { fillRoute, partsOf, type RouteParts, type UrlValue, VARIABLE } from "./urls.js";

interface Matcher extends Omit<RouteParts, "method"> {
  readonly name: OperationName;
  readonly methods: readonly string[];
  /** What follows its last variable. Comparing that rules out most, at a fraction of a pattern's cost. */
  readonly tail: string;
  readonly pattern: RegExp;
}

const matchers = groupBy(
  (Object.keys(operations) as OperationName[])
    .flatMap((name) => {
      const { route, alsoAt, isAlsoGet }: Operation = operations[name];
      return (alsoAt ? [route, alsoAt] : [route]).map(partsOf).map(({ method, path, fixed }): Matcher => {
        const source = path.replace(VARIABLE, (_, kind, key) => `(?<${key}>${kind === "*" ? "." : "[^/]"}+)`);
        const methods = isAlsoGet ? ["GET", method] : [method];
        const tail = path.replace(/^.*[:*]\w+/, "");
        return { name, methods, path, tail, fixed, pattern: new RegExp(`^${source}$`) };
      });
    })
    // The longer path is the more specific: `/v1/job/web/plan` is not the job "web/plan". But the longer stem
    // comes before that: `/v1/node/pool/evaluate` is not about the node "pool".
    .sort(
      (a, b) =>
        stemOf(b.path).length - stemOf(a.path).length ||
        b.path.length - a.path.length ||
        b.fixed.length - a.fixed.length,
    ),
  ({ path }) => familyOf(path),
);

const byPath = groupBy([...matchers.values()].flat(), ({ path }) => path);

/** `url` is as it was sent, still percent-encoded. The parameters are those of its path. */
export function matchRoute(method: string, url: string): { name: OperationName; params: Dictionary<string> } {
  const mark = url.indexOf("?");
  const path = mark < 0 ? url : url.slice(0, mark);
  const candidates = matchers.get(familyOf(path)) ?? [];
  const best = candidates.find(({ tail, pattern }) => path.endsWith(tail) && pattern.test(path));
  if (best === undefined) throw new DroverError("not-found", `There is no API at ${quote(path)}.`);

  const offered = byPath.get(best.path) ?? [];
  const match = offered.find(
    (matcher) =>
      matcher.methods.includes(method === "POST" ? "PUT" : method) &&
      matcher.fixed.every(([key, value]) => new URLSearchParams(url.slice(path.length)).get(key) === value),
  );
  if (match === undefined) {
    const methods = [...new Set(offered.flatMap((matcher) => matcher.methods))].join(", ");
    throw new DroverError("wrong-method", `Invalid method: ${quote(path)} takes ${methods}.`);
  }
  const variables = match.pattern.exec(path)?.groups;
  const params: Record<string, string> = {};
  for (const key in variables) params[key] = decode(variables[key] as string);
  return { name: match.name, params };
}

export function urlOf(name: OperationName, params: Dictionary<UrlValue>): { method: string; url: string } {
  const { route, params: declared }: Operation = operations[name];
  const written = (value: UrlValue, key: string): UrlValue =>
    value === undefined || value === null ? value : (lookUp(declared, key)?.write?.(value) ?? value);
  return fillRoute(name, route, mapValues(params, written));
}

/** What comes before its first variable. */
function stemOf(path: string): string {
  return path.replace(/[:*].*/, "");
}

/** Its first two segments. */
function familyOf(path: string): string {
  const end = path.indexOf("/", path.indexOf("/", 1) + 1);
  return end < 0 ? path : path.slice(0, end);
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new DroverError("invalid", `${quote(segment)} is not valid percent-encoding.`);
  }
}

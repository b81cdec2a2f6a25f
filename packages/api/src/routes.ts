// Between operations and URLs, both ways.
import { type Dictionary, DroverError, groupBy, lookUp, quote } from "@drover/base";
import type { Operation, Route } from "./operation.js";
import { type OperationName, operations } from "./table.js";

const VARIABLE = /([:*])(\w+)/g;

interface Matcher {
  readonly name: OperationName;
  readonly methods: readonly string[];
  readonly path: string;
  /** What follows its last variable. Comparing that rules out most, at a fraction of a pattern's cost. */
  readonly tail: string;
  readonly pattern: RegExp;
  /** What the query must hold. */
  readonly fixed: readonly [key: string, value: string][];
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

/** The method, and the path with its query. Parameters that are undefined or null are left out, and a list repeats. */
export function urlOf(
  name: OperationName,
  params: Dictionary<string | number | boolean | readonly string[] | null | undefined>,
): { method: string; url: string } {
  const { method, path, fixed } = partsOf(operations[name].route);
  const { params: declared }: Operation = operations[name];
  const given = [...fixed, ...Object.entries(params)].filter(
    ([, value]) => value !== undefined && value !== null,
  );
  const query = new URLSearchParams(
    given.flatMap(([key, value]) =>
      [lookUp(declared, key)?.write?.(value) ?? value]
        .flat()
        .map((one): [string, string] => [key, String(one)]),
    ),
  );
  const filled = path.replace(VARIABLE, (_, _kind, key: string) => {
    const value = query.get(key);
    if (!value) throw new DroverError("invalid", `${name} needs the parameter ${quote(key)}.`);
    query.delete(key);
    return encodeURIComponent(value);
  });
  return { method, url: query.size > 0 ? `${filled}?${query.toString()}` : filled };
}

function partsOf(route: Route): { method: string } & Pick<Matcher, "path" | "fixed"> {
  const [method = "", path = "", query] = route.split(/[ ?]/);
  return { method, path, fixed: [...new URLSearchParams(query)] };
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

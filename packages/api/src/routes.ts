// Between operations and URLs, both ways.
import { type Dictionary, DroverError, groupBy, lookUp, quote } from "@drover/base";
import type { Operation, Route } from "./operation.js";
import { type OperationName, operations } from "./table.js";

const VARIABLE = /([:*])(\w+)/g;

interface Matcher {
  readonly name: OperationName;
  readonly methods: readonly string[];
  readonly path: string;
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
        return { name, methods, path, fixed, pattern: new RegExp(`^${source}$`) };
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

/** `url` is as it was sent, still percent-encoded. The parameters are those of its path. */
export function matchRoute(method: string, url: string): { name: OperationName; params: Dictionary<string> } {
  const [path = ""] = url.split("?", 1);
  const candidates = matchers.get(familyOf(path)) ?? [];
  const best = candidates.find(({ pattern }) => pattern.test(path));
  if (best === undefined) throw new DroverError("not-found", `There is no API at ${quote(path)}.`);

  const offered = candidates.filter((matcher) => matcher.path === best.path);
  const match = offered.find(
    (matcher) =>
      matcher.methods.includes(method === "POST" ? "PUT" : method) &&
      matcher.fixed.every(([key, value]) => new URLSearchParams(url.slice(path.length)).get(key) === value),
  );
  if (match === undefined) {
    const methods = [...new Set(offered.flatMap((matcher) => matcher.methods))].join(", ");
    throw new DroverError("wrong-method", `Invalid method: ${quote(path)} takes ${methods}.`);
  }
  const variables = Object.entries(match.pattern.exec(path)?.groups ?? {});
  return {
    name: match.name,
    params: Object.fromEntries(variables.map(([key, text]) => [key, decode(text)])),
  };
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

function familyOf(path: string): string | undefined {
  return path.split("/", 3)[2];
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new DroverError("invalid", `${quote(segment)} is not valid percent-encoding.`);
  }
}

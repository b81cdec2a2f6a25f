// From a route and its parameters to a URL. It does without the table of operations, so that a browser can too.
import { type Dictionary, DroverError, quote } from "@drover/base";
import type { Route } from "./operation.js";

export const VARIABLE = /([:*])(\w+)/g;

export type UrlValue = string | number | boolean | readonly string[] | null | undefined;

export interface RouteParts {
  readonly method: string;
  readonly path: string;
  /** What the query must hold. */
  readonly fixed: readonly [key: string, value: string][];
}

export function partsOf(route: Route): RouteParts {
  const [method = "", path = "", query] = route.split(/[ ?]/);
  return { method, path, fixed: [...new URLSearchParams(query)] };
}

/** The method, and the path with its query. Parameters that are undefined or null are left out, and a list repeats. */
export function fillRoute(
  name: string,
  route: Route,
  params: Dictionary<UrlValue>,
): { method: string; url: string } {
  const { method, path, fixed } = partsOf(route);
  const query = new URLSearchParams(
    [...fixed, ...Object.entries(params)].flatMap(([key, value]) =>
      [value ?? []].flat().map((one): [string, string] => [key, String(one)]),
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

// The `version` and `semver` operators. They differ over pre-releases: `semver` orders them as the
// standard does, and `version` lets one match only a bound that is a pre-release of the same version.
import { compareText } from "@drover/base";

interface Version {
  readonly numbers: readonly number[];
  readonly preRelease: string;
}

type Dialect = "version" | "semver";

const ORDERINGS = new Map<string, (order: number) => boolean>([
  [">", (order) => order > 0],
  [">=", (order) => order >= 0],
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
]);

/** A test for a range such as ">= 1.2, < 2"; undefined if the range is malformed. */
export function parseVersionRange(
  range: string,
  dialect: Dialect,
): ((version: string) => boolean) | undefined {
  const bounds = range.split(",").map((bound) => parseBound(bound.trim(), dialect));
  if (!bounds.every((bound) => bound !== undefined)) return undefined;
  return (text) => {
    const version = parseVersion(text);
    return version !== undefined && bounds.every((holds) => holds(version));
  };
}

function parseBound(text: string, dialect: Dialect): ((version: Version) => boolean) | undefined {
  const operator = /^(~>|[<>!]=|[<>=])?/.exec(text)?.[0] ?? "";
  const bound = parseVersion(text.slice(operator.length).trim());
  if (bound === undefined) return undefined;
  if (operator === "" || operator === "=") return (version) => compare(version, bound) === 0;
  if (operator === "!=") return (version) => compare(version, bound) !== 0;

  const comparable = (version: Version): boolean =>
    dialect === "semver" ||
    version.preRelease === "" ||
    (bound.preRelease !== "" && compareNumbers(version, bound) === 0);
  const ordering = ORDERINGS.get(operator);
  if (ordering) return (version) => comparable(version) && ordering(compare(version, bound));
  if (dialect === "semver") return undefined;
  const fixed = bound.numbers.slice(0, -1);
  return (version) =>
    comparable(version) &&
    compare(version, bound) >= 0 &&
    fixed.every((n, i) => n === (version.numbers[i] ?? 0));
}

function parseVersion(text: string): Version | undefined {
  const [, numbers, preRelease = ""] =
    /^v?(\d+(?:\.\d+)*)(?:(?:-|(?=[a-z]))([\w.~-]+))?(?:\+[\w.~-]+)?$/i.exec(text) ?? [];
  return numbers === undefined ? undefined : { numbers: numbers.split(".").map(Number), preRelease };
}

function compare(a: Version, b: Version): number {
  return compareNumbers(a, b) || comparePreReleases(a.preRelease, b.preRelease);
}

function compareNumbers({ numbers: a }: Version, { numbers: b }: Version): number {
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if ((a[i] ?? 0) !== (b[i] ?? 0)) return (a[i] ?? 0) - (b[i] ?? 0);
  }
  return 0;
}

function comparePreReleases(a: string, b: string): number {
  if (a === "" || b === "") return Number(a === "") - Number(b === "");
  const [left, right] = [a.split("."), b.split(".")];
  for (const [i, x] of left.entries()) {
    const y = right[i];
    if (y === undefined) break;
    const [xIsNumber, yIsNumber] = [/^\d+$/.test(x), /^\d+$/.test(y)];
    const order =
      xIsNumber && yIsNumber
        ? Number(x) - Number(y)
        : Number(yIsNumber) - Number(xIsNumber) || compareText(x, y);
    if (order !== 0) return order;
  }
  return left.length - right.length;
}

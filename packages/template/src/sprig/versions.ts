// Semantic versions, and constraints on them as Sprig reads those. npm's rules differ in prereleases and wildcards.
import { compareText } from "@drover/base";
import { Fault } from "../errors.js";
import { fixed, type Functions, type Parameter } from "../execution/define.js";
import type { Bytes } from "../values/bytes.js";
import { MAX_UINT } from "../values/numerals.js";
import { followed, Pointer, Struct, uint64 } from "../values/value.js";
import { shortText } from "./conversions.js";

interface Version {
  /** Major, minor and patch. */
  readonly numbers: readonly bigint[];
  readonly prerelease: Bytes;
  readonly metadata: Bytes;
}

const LONGEST_VERSION = 256;
const LABELS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const SUFFIXES = `(?:-(${LABELS}))?(?:\\+(${LABELS}))?`;
const VERSION = new RegExp(String.raw`^v?(\d+(?:\.\d+){0,2})${SUFFIXES}$`);
const BOUND = String.raw`v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})${SUFFIXES}`;
const CONSTRAINT = new RegExp(String.raw`\s*(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*${BOUND}(?:\s*,|\s|$)`, "gy");

export const versionFunctions: Functions = {
  semver: fixed([shortText], (text, { meter }) => {
    meter.spend(20 + text.length);
    return new Pointer(new VersionValue(parse(text), text));
  }),
  semverCompare: fixed([shortText, shortText], (constraints, text, { meter }) => {
    meter.spend(20 + 2 * constraints.length + text.length);
    const version = parse(text);
    return constraints
      .split("||")
      .map((all) => meetsAll(version, all))
      .includes(true);
  }),
};

function parse(text: Bytes): Version {
  const [, numbers, prerelease = "", metadata = ""] =
    (text.length <= LONGEST_VERSION && VERSION.exec(text)) || [];
  const version = { numbers: threeOf(numbers?.split(".") ?? []), prerelease, metadata };
  const hasLeadingZero = prerelease.split(".").some((label) => /^0\d+$/.test(label));
  if (numbers === undefined || hasLeadingZero || version.numbers.some((number) => number > MAX_UINT))
    throw new Fault("the text is not a semantic version");
  return version;
}

function threeOf(numbers: readonly string[]): bigint[] {
  return [0, 1, 2].map((index) => BigInt(numbers[index] ?? 0));
}

function textOf({ numbers, prerelease, metadata }: Version): Bytes {
  return numbers.join(".") + (prerelease && `-${prerelease}`) + (metadata && `+${metadata}`);
}

/** By their first so many numbers. */
function compareNumbers(a: Version, b: Version, count: number): number {
  const differences = a.numbers.slice(0, count).map((number, index) => number - (b.numbers[index] ?? 0n));
  return Math.sign(Number(differences.find(Boolean) ?? 0));
}

function compare(a: Version, b: Version): number {
  const byNumbers = compareNumbers(a, b, 3) || Number(!a.prerelease) - Number(!b.prerelease);
  if (byNumbers !== 0) return byNumbers;
  const [ours, theirs] = [a.prerelease.split("."), b.prerelease.split(".")];
  const at = ours.findIndex((label, index) => label !== theirs[index]);
  const [first, second] = [ours[at], theirs[at]];
  if (first === undefined || second === undefined) return Math.sign(ours.length - theirs.length);
  const [isWord, otherIsWord] = [/\D/.test(first), /\D/.test(second)];
  return (
    Number(isWord) - Number(otherIsWord) ||
    (isWord ? 0 : Math.sign(first.length - second.length)) ||
    compareText(first, second)
  );
}

function meetsAll(version: Version, written: Bytes): boolean {
  const text = written
    .trim()
    .replace(/\s+/g, " ")
    .replace(/(?<![^ ,])([^ ,]+) - /g, ">=$1, <=");
  const constraints = [...text.matchAll(CONSTRAINT)];
  if (text === "" || text.endsWith(",") || constraints.map(([whole]) => whole).join("") !== text)
    throw new Fault("the text is not a constraint on versions");
  return constraints.every(([, operator = "", numbers = "", prerelease = ""]) => {
    const given = numbers
      .replace(/\.?[xX*].*/, "")
      .split(".")
      .filter(Boolean);
    return meets(version, operator, { numbers: threeOf(given), prerelease, metadata: "" }, given.length);
  });
}

/** `given` is how many of the bound's numbers were written, before any wildcard. */
function meets(version: Version, operator: string, bound: Version, given: number): boolean {
  if (version.prerelease && !bound.prerelease && !(operator === "!=" && given === 3)) return false;
  const order = compare(version, bound);
  const isPartial = given === 1 || given === 2;
  const partialOrder = isPartial ? compareNumbers(version, bound, given) : order;
  const within = (count: number): boolean => order >= 0 && compareNumbers(version, bound, count) === 0;
  switch (operator) {
    case "!=":
      return partialOrder !== 0 || (given === 2 && version.prerelease !== bound.prerelease);
    case ">":
      return partialOrder > 0;
    case "<":
      return order < 0;
    case ">=":
    case "=>":
      return order >= 0;
    case "<=":
    case "=<":
      return (given === 0 ? compareNumbers(version, bound, 2) : partialOrder) <= 0;
    case "~":
    case "~>":
      return within(!isPartial && !bound.numbers.some(Boolean) ? 0 : Math.min(2, given));
    case "^":
      return within(Math.min(given || 3, bound.numbers.findIndex(Boolean) + 1 || 3));
    default:
      return given === 3 ? order === 0 : within(given);
  }
}

class VersionValue extends Struct {
  readonly version: Version;

  constructor(version: Version, original: Bytes) {
    const text = (): Bytes => textOf(version);
    super(
      "semver.Version",
      {},
      { text, json: text, stamp: text, methods: () => methodsOf(version, original) },
    );
    this.version = version;
  }
}

const otherVersion: Parameter<Version> = {
  type: "*semver.Version",
  read(value) {
    const target = followed(value);
    return target instanceof VersionValue ? target.version : undefined;
  },
};

function methodsOf(version: Version, original: Bytes): Functions {
  const [major = 0n, minor = 0n, patch = 0n] = version.numbers;
  const changed = (changes: Partial<Version>): VersionValue => {
    const text = (original.startsWith("v") ? "v" : "") + textOf({ ...version, ...changes });
    return new VersionValue(parse(text), text);
  };
  const released = (...numbers: bigint[]): VersionValue => changed({ numbers, prerelease: "", metadata: "" });
  return {
    Major: fixed([], () => uint64(major)),
    Minor: fixed([], () => uint64(minor)),
    Patch: fixed([], () => uint64(patch)),
    Prerelease: fixed([], () => version.prerelease),
    Metadata: fixed([], () => version.metadata),
    Original: fixed([], () => original),
    IncMajor: fixed([], () => released(major + 1n, 0n, 0n)),
    IncMinor: fixed([], () => released(major, minor + 1n, 0n)),
    IncPatch: fixed([], () => released(major, minor, version.prerelease ? patch : patch + 1n)),
    SetPrerelease: fixed([shortText], (prerelease) => changed({ prerelease })),
    SetMetadata: fixed([shortText], (metadata) => changed({ metadata })),
    Compare: fixed([otherVersion], (other) => BigInt(compare(version, other))),
    Equal: fixed([otherVersion], (other) => compare(version, other) === 0),
    LessThan: fixed([otherVersion], (other) => compare(version, other) < 0),
    LessThanEqual: fixed([otherVersion], (other) => compare(version, other) <= 0),
    GreaterThan: fixed([otherVersion], (other) => compare(version, other) > 0),
    GreaterThanEqual: fixed([otherVersion], (other) => compare(version, other) >= 0),
  };
}

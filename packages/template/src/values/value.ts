// Go's values. The commonest types are JavaScript's own: `bigint` is int, `number` is float64, and a string holds
// bytes. All others carry the name of their type. A template reaches only what these classes list as theirs.
import type { Dictionary } from "@drover/base";
import type { Bytes } from "./bytes.js";

export type Key = null | boolean | bigint | number | Bytes;
export type Value = Key | Integer | Complex | List | Mapping | Struct | Pointer | Channel;

export const ANY = "interface {}";

/** What a type can do beyond holding its parts. */
export interface Traits {
  /** Its `String` method, by which it prints. */
  readonly text?: () => Bytes;
  /** What stands for it in JSON. */
  readonly json?: () => Value;
  /** What stands for it in YAML and TOML. It holds nothing that needs escaping. */
  readonly stamp?: () => Bytes;
  /** Each is made with `fixed` or `variadic`. */
  readonly methods?: () => Dictionary<object>;
}

export abstract class Typed {
  readonly type: string;
  readonly traits: Traits | undefined;

  constructor(type: string, traits?: Traits) {
    this.type = type;
    this.traits = traits;
  }
}

type IntegerKind = "int" | "int64" | "uint8" | "uint64";

/** Of any type but plain int. */
export class Integer extends Typed {
  readonly kind: IntegerKind;
  readonly value: bigint;

  constructor(kind: IntegerKind, value: bigint, type: string = kind, traits?: Traits) {
    super(type, traits);
    this.kind = kind;
    this.value = kind.startsWith("u") ? BigInt.asUintN(64, value) : BigInt.asIntN(64, value);
  }

  get unsigned(): boolean {
    return this.kind.startsWith("u");
  }
}

export class Complex extends Typed {
  readonly real: number;
  readonly imaginary: number;

  constructor(real: number, imaginary: number) {
    super("complex128");
    this.real = real;
    this.imaginary = imaginary;
  }
}

export class List extends Typed {
  readonly items: readonly Value[];
  /** The name of its items' type. */
  readonly element: string;
  /** A nil list is empty, but is `null` in JSON. */
  readonly isNil: boolean;

  constructor(items: readonly Value[] | null, element = ANY, type = `[]${element}`, traits?: Traits) {
    super(type, traits);
    this.items = items ?? [];
    this.element = element;
    this.isNil = items === null;
  }

  slice(from: number, to: number): List {
    return this.isNil ? this : new List(this.items.slice(from, to), this.element, this.type);
  }
}

export interface MapType {
  readonly name: string;
  readonly key: "string" | typeof ANY;
  /** What a missing key gives. */
  readonly zero: Value;
}

export function mapOf(element: string, zero: Value): MapType {
  return { name: `map[string]${element}`, key: "string", zero };
}

export const DICT = mapOf(ANY, null);
export const STRING_MAP = mapOf("string", "");

export class Mapping extends Typed {
  readonly entries: Map<Key, Value>;
  readonly of: MapType;
  readonly isNil: boolean;

  constructor(entries: Iterable<readonly [Key, Value]> | null = [], of = DICT, traits?: Traits) {
    super(of.name, traits);
    this.entries = new Map(entries);
    this.of = of;
    this.isNil = entries === null;
  }
}

export class Struct extends Typed {
  /** In the order in which they print. */
  readonly fields: Dictionary<Value>;

  constructor(type: string, fields: Dictionary<Value>, traits?: Traits) {
    super(type, traits);
    this.fields = fields;
  }
}

export class Pointer extends Typed {
  readonly target: Struct | Mapping | null;

  /** Given the name of a type, it is a nil pointer to that. */
  constructor(target: Struct | Mapping | string) {
    const isName = typeof target === "string";
    super(`*${isName ? target : target.type}`, isName ? undefined : target.traits);
    this.target = isName ? null : target;
  }
}

/** Counts up to `end`, once. */
export class Channel extends Typed {
  next: bigint;
  readonly end: bigint;

  constructor(start: bigint, end: bigint) {
    super("<-chan int64");
    this.next = start;
    this.end = end;
  }
}

export const int64 = (value: bigint): Integer => new Integer("int64", value);
export const uint64 = (value: bigint): Integer => new Integer("uint64", value);
export const strings = (items: readonly Bytes[] | null): List => new List(items, "string");

const PLAIN_TYPES: Dictionary<string> = {
  boolean: "bool",
  bigint: "int",
  number: "float64",
  string: "string",
};

export function typeOf(value: Value): string {
  return value instanceof Typed ? value.type : (PLAIN_TYPES[typeof value] ?? "<nil>");
}

/** As Go's reflection names it. */
export function kindOf(value: Value): string {
  if (value instanceof Integer) return value.kind;
  if (value instanceof List) return "slice";
  if (value instanceof Mapping) return "map";
  if (value instanceof Struct) return "struct";
  if (value instanceof Pointer) return "ptr";
  if (value instanceof Channel) return "chan";
  return value === null ? "invalid" : typeOf(value);
}

export function traitsOf(value: Value): Traits | undefined {
  return value instanceof Typed ? value.traits : undefined;
}

/** The value of an integer of any type. */
export function integerOf(value: Value): bigint | undefined {
  return typeof value === "bigint" ? value : value instanceof Integer ? value.value : undefined;
}

/** What a pointer points at, which is `null` for a nil one. Any other value is itself. */
export function followed(value: Value): Exclude<Value, Pointer> {
  return value instanceof Pointer ? value.target : value;
}

export function lengthOf(value: Value): number | undefined {
  if (typeof value === "string") return value.length;
  return value instanceof List
    ? value.items.length
    : value instanceof Mapping
      ? value.entries.size
      : undefined;
}

export function isNil(value: Value): boolean {
  return followed(value) === null || ((value instanceof List || value instanceof Mapping) && value.isNil);
}

export function isTrue(value: Value): boolean {
  if (!(value instanceof Typed)) return typeof value === "number" ? value !== 0 : Boolean(value);
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return !isNil(value) && lengthOf(value) !== 0 && integerOf(value) !== 0n;
}

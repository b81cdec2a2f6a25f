// A parsed template. Its strings are strings of bytes, and each `at` is an offset into the source.

export interface Template {
  readonly source: string;
  /** What `define` and `block` named. The template's own body is under the empty name. */
  readonly bodies: ReadonlyMap<string, Body>;
  /** The names of the functions that it calls anywhere. */
  readonly functions: ReadonlySet<string>;
}

export type Body = readonly Statement[];

export type Statement =
  | { readonly kind: "text"; readonly at: number; readonly text: string }
  | { readonly kind: "action"; readonly at: number; readonly pipeline: Pipeline }
  | { readonly kind: "break" | "continue"; readonly at: number }
  | Choice
  | Loop
  | Invocation;

/** Every `else if` or `else with` is one more branch, so a long chain of them is not deep. */
export interface Choice {
  readonly kind: "if" | "with";
  readonly at: number;
  readonly branches: readonly { readonly pipeline: Pipeline; readonly body: Body }[];
  readonly otherwise: Body;
}

export interface Loop {
  readonly kind: "range";
  readonly at: number;
  readonly pipeline: Pipeline;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Invocation {
  readonly kind: "template";
  readonly at: number;
  readonly name: string;
  readonly pipeline: Pipeline | undefined;
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** Whether the variables are new (`:=`) or only assigned to (`=`). */
  readonly declares: boolean;
  readonly commands: readonly Command[];
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

/** A term and the fields that are taken from it in turn. */
export interface Operand {
  readonly at: number;
  readonly term: Term;
  readonly fields: readonly string[];
}

export type Term =
  | { readonly kind: "dot" }
  | { readonly kind: "nil" }
  | { readonly kind: "constant"; readonly value: string | boolean }
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "function"; readonly name: string }
  | { readonly kind: "group"; readonly pipeline: Pipeline }
  | NumberLiteral;

/** As in Go, a literal has no type until it is used. `form` is the one that it gets if nothing asks for another. */
export interface NumberLiteral {
  readonly kind: "number";
  readonly form: "integer" | "float" | "complex";
  /** Its value, if that is whole. */
  readonly integer: bigint | undefined;
  readonly real: number;
  readonly imaginary: number;
}

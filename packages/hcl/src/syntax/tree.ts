// The syntax tree. Every syntax that is read produces this one, so nothing after parsing knows which it was.
// Chains of operators and of traversal steps are lists, so a tree is only as deep as its source nests.
import type { Span } from "../source.js";
import type { Rational } from "../values/rational.js";

export interface Body {
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
}

export interface Attribute {
  readonly name: string;
  readonly value: Expression;
  /** Of the name. */
  readonly span: Span;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  /** Of the type and labels. */
  readonly span: Span;
}

export type Expression = { readonly span: Span } & (
  | { readonly kind: "literal"; readonly value: null | boolean | string | Rational }
  | { readonly kind: "template"; readonly parts: readonly TemplatePart[] }
  | { readonly kind: "tuple"; readonly items: readonly Expression[] }
  | { readonly kind: "object"; readonly entries: readonly ObjectEntry[] }
  /** A name and the constant steps after it, such as `var.ports["http"]`. */
  | { readonly kind: "reference"; readonly name: string; readonly steps: readonly KeyStep[] }
  | { readonly kind: "traversal"; readonly target: Expression; readonly steps: readonly Step[] }
  | {
      readonly kind: "call";
      readonly name: string;
      readonly args: readonly Expression[];
      readonly spread: boolean;
    }
  | { readonly kind: "unary"; readonly operator: "-" | "!"; readonly operand: Expression }
  | { readonly kind: "binary"; readonly first: Expression; readonly rest: readonly Operation[] }
  | {
      readonly kind: "conditional";
      readonly condition: Expression;
      readonly ifTrue: Expression;
      readonly ifFalse: Expression;
    }
  | {
      readonly kind: "for";
      readonly loop: Loop;
      /** Present when the result is an object. */
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly grouped: boolean;
      readonly condition: Expression | undefined;
    }
  /** Parentheses, or a string that is one interpolation and so keeps that value's type. */
  | { readonly kind: "wrapped"; readonly inner: Expression }
);

export type ExpressionOf<Kind extends Expression["kind"]> = Extract<Expression, { kind: Kind }>;

export interface ObjectEntry {
  readonly key: Expression;
  readonly value: Expression;
}

export type BinaryOperator =
  | "||"
  | "&&"
  | "=="
  | "!="
  | "<="
  | ">="
  | "<"
  | ">"
  | "+"
  | "-"
  | "*"
  | "/"
  | "%";

export interface Operation {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

/** `.name`, `.0` or `[key]`. */
export interface KeyStep {
  readonly kind: "key";
  readonly key: Expression;
}

export type Step = KeyStep | { readonly kind: "splat"; readonly each: readonly Step[] };

/** `for key, value in collection`. */
export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export type TemplatePart =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "interpolation"; readonly value: Expression }
  | {
      readonly kind: "if";
      readonly condition: Expression;
      readonly ifTrue: readonly TemplatePart[];
      readonly ifFalse: readonly TemplatePart[];
    }
  | { readonly kind: "for"; readonly loop: Loop; readonly body: readonly TemplatePart[] };

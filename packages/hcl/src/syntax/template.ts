// Quoted strings and heredocs, with their interpolations and directives. They are read as a flat run of
// pieces, which strip markers and `<<-` then trim, and which is last folded into a tree.
import { fail } from "../problems.js";
import type { Span } from "../source.js";
import type { Cursor } from "./cursor.js";
import { atSequence, heredocText, openHeredoc, quotedText } from "./strings.js";
import type { Expression, Loop, TemplatePart } from "./tree.js";

/** Templates and expressions contain each other; this is the other half. */
export interface Grammar {
  readonly expression: (cursor: Cursor) => Expression;
  readonly loop: (cursor: Cursor) => Loop;
}

type Text = { readonly kind: "text"; text: string };
type Marker =
  | { readonly kind: "interpolation"; readonly value: Expression }
  | { readonly kind: "if"; readonly condition: Expression }
  | { readonly kind: "for"; readonly loop: Loop }
  | { readonly kind: "else" | "endif" | "endfor" };
type Sequence = Marker & {
  readonly span: Span;
  readonly stripsBefore: boolean;
  readonly stripsAfter: boolean;
};
type Piece = Text | Sequence;

const ESCAPE_HINT = "To keep ${ or %{ as text, for a shell or another program, write $${ or %%{.";

export function quotedTemplate(cursor: Cursor, grammar: Grammar): Expression {
  const start = cursor.offset;
  cursor.advance(1);
  const pieces: Piece[] = [];
  while (!cursor.match(/"/y)) {
    pieces.push(
      atSequence(cursor) ? sequence(cursor, grammar) : { kind: "text", text: quotedText(cursor, start) },
    );
  }
  strip(pieces);
  return assemble(cursor, pieces, cursor.spanFrom(start));
}

export function heredocTemplate(cursor: Cursor, grammar: Grammar): Expression {
  const start = cursor.offset;
  const heredoc = openHeredoc(cursor);
  const pieces: Piece[] = [];
  while (!heredoc.ends()) {
    pieces.push(atSequence(cursor) ? sequence(cursor, grammar) : { kind: "text", text: heredocText(cursor) });
  }
  // In this order, as in Nomad: a line whose preceding newline was stripped keeps its indentation.
  strip(pieces);
  if (heredoc.indented) dedent(pieces);
  return assemble(cursor, pieces, cursor.spanFrom(start));
}

function sequence(cursor: Cursor, grammar: Grammar): Sequence {
  const start = cursor.offset;
  const opener = cursor.match(/[$%]\{~?/y) ?? "";
  return cursor.nested(() => {
    const marker: Marker = opener.startsWith("$")
      ? { kind: "interpolation", value: grammar.expression(cursor) }
      : directive(cursor, grammar);
    const stripsAfter = cursor.accept("~}");
    if (!stripsAfter && !cursor.accept("}")) cursor.unexpected('"}"', ESCAPE_HINT);
    return { ...marker, span: cursor.spanFrom(start), stripsBefore: opener.endsWith("~"), stripsAfter };
  }, false);
}

function directive(cursor: Cursor, grammar: Grammar): Marker {
  if (cursor.keyword("if")) return { kind: "if", condition: grammar.expression(cursor) };
  if (cursor.keyword("for")) return { kind: "for", loop: grammar.loop(cursor) };
  const kind = (["else", "endif", "endfor"] as const).find((word) => cursor.keyword(word));
  return kind ? { kind } : cursor.unexpected("if, else, endif, for or endfor", ESCAPE_HINT);
}

/** A heredoc's text is in pieces of at most a line, so there a marker strips no further than that. */
function strip(pieces: readonly Piece[]): void {
  for (const [index, piece] of pieces.entries()) {
    if (piece.kind === "text") continue;
    const [before, after] = [pieces[index - 1], pieces[index + 1]];
    if (piece.stripsBefore && before?.kind === "text") before.text = before.text.trimEnd();
    if (piece.stripsAfter && after?.kind === "text") after.text = after.text.trimStart();
  }
}

/** Removes the indentation that all lines share. Blank lines neither count nor change. */
function dedent(pieces: readonly Piece[]): void {
  const lines: Text[] = [];
  let shared = Infinity;
  let atLineStart = true;
  for (const piece of pieces) {
    if (piece.kind !== "text") {
      if (atLineStart) return;
      continue;
    }
    const indent = piece.text.length - piece.text.trimStart().length;
    const endsLine = piece.text.endsWith("\n");
    if (atLineStart && !(endsLine && indent === piece.text.length)) {
      lines.push(piece);
      shared = Math.min(shared, indent);
    }
    atLineStart = endsLine;
  }
  for (const line of lines) line.text = line.text.slice(shared);
}

function assemble(cursor: Cursor, pieces: readonly Piece[], span: Span): Expression {
  const [only] = pieces;
  if (pieces.length === 1 && only?.kind === "interpolation")
    return { kind: "wrapped", inner: only.value, span };
  if (pieces.every((piece) => piece.kind === "text")) {
    return {
      kind: "literal",
      value: pieces
        .map(({ text }) => text)
        .join("")
        .normalize(),
      span,
    };
  }
  const { parts, closer } = fold(cursor, pieces.values());
  if (closer) fail(closer.span, `This ${closer.kind} has no directive to belong to.`);
  return { kind: "template", parts, span };
}

/** Takes pieces up to the `else`, `endif` or `endfor` that ends this level. */
function fold(
  cursor: Cursor,
  pieces: Iterator<Piece, undefined>,
): { parts: TemplatePart[]; closer?: Sequence } {
  const branch = (
    opener: Sequence,
    ...closers: Marker["kind"][]
  ): { parts: TemplatePart[]; closer: Sequence } => {
    const { parts, closer } = cursor.nested(() => fold(cursor, pieces));
    if (closer && closers.includes(closer.kind)) return { parts, closer };
    fail(opener.span, `This ${opener.kind} is not closed by %{ ${closers[0]} }.`);
  };
  const parts: TemplatePart[] = [];
  for (let piece = pieces.next().value; piece; piece = pieces.next().value) {
    if (piece.kind === "text" || piece.kind === "interpolation") parts.push(piece);
    else if (piece.kind === "for")
      parts.push({ kind: "for", loop: piece.loop, body: branch(piece, "endfor").parts });
    else if (piece.kind === "if") {
      const { parts: ifTrue, closer } = branch(piece, "endif", "else");
      const ifFalse = closer.kind === "else" ? branch(piece, "endif").parts : [];
      parts.push({ kind: "if", condition: piece.condition, ifTrue, ifFalse });
    } else return { parts, closer: piece };
  }
  return { parts };
}

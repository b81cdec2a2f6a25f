// The structure of a file: attributes and blocks.
import { quote } from "@drover/base";
import { fail } from "../problems.js";
import type { Source, Span } from "../source.js";
import { Cursor } from "./cursor.js";
import { expression } from "./expression.js";
import { plainString } from "./strings.js";
import type { Attribute, Block, Body } from "./tree.js";

export interface ParsedBody extends Body {
  /** The first brace that shares a line as HCL2 does not allow. It is clear enough, but may mark a file of HCL1. */
  readonly looseBrace: Span | undefined;
}

/** Parses HCL2's native syntax, stopping at the first mistake. */
export function parseBody(source: Source): ParsedBody {
  const cursor = new Cursor(source);
  return { ...body(cursor, () => cursor.peek() === ""), looseBrace: cursor.looseBrace };
}

function body(cursor: Cursor, ends: () => boolean): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (cursor.skipNewlines(); !ends(); cursor.skipNewlines()) {
    const start = cursor.mark();
    const name = cursor.identifier() ?? cursor.unexpected("an attribute or a block", quotedNameHint(cursor));
    const span = cursor.spanFrom(start);
    if (cursor.accept("=")) {
      const earlier = attributes.get(name);
      if (earlier)
        fail(
          span,
          `${quote(name)} is already set, on line ${cursor.source.lineAt(earlier.span.start).number}.`,
        );
      attributes.set(name, { name, value: expression(cursor), span });
    } else blocks.push(block(cursor, name, start));
    endOfItem(cursor);
  }
  return { attributes: [...attributes.values()], blocks };
}

function quotedNameHint(cursor: Cursor): string | undefined {
  return cursor.isAt('"')
    ? 'Names take no quotes. For keys that need them, assign a map: meta = { "a.b" = 1 }.'
    : undefined;
}

function block(cursor: Cursor, type: string, start: number): Block {
  const labels: string[] = [];
  while (cursor.peek() !== "{") {
    const label = cursor.isAt('"') ? plainString(cursor).normalize() : cursor.identifier();
    labels.push(label ?? cursor.unexpected(labels.length === 0 ? `"=" or "{" after ${quote(type)}` : '"{"'));
  }
  const span = cursor.spanFrom(start);
  const opened = cursor.offset;
  cursor.advance(1);
  const startsInline = cursor.peek() !== "\n";
  const inner = cursor.nested(() => body(cursor, () => cursor.closes("}", opened)));
  const closed = cursor.offset - 1;
  const endsInline = !startsLine(cursor.text, closed);
  const isOneLiner = startsInline && inner.blocks.length === 0 && inner.attributes.length <= 1;
  if (isOneLiner ? !endsInline : startsInline || endsInline)
    cursor.looseBrace ??= cursor.spanAt(startsInline ? opened : closed);
  return { type, labels, span, body: inner };
}

/** What ends a comment is taken for a blank. */
function startsLine(text: string, offset: number): boolean {
  let at = offset - 1;
  while (text[at] === " " || text[at] === "\t") at--;
  return text[at] === "\n" || text.startsWith("*/", at - 1);
}

function endOfItem(cursor: Cursor): void {
  const next = cursor.peek();
  if (next === "\n" || next === "}" || next === "") return;
  const afterNumber = /\d[a-z]/i.test(cursor.text.slice(cursor.offset - 1, cursor.offset + 1));
  cursor.unexpected(
    "a new line",
    afterNumber ? 'A value with a unit goes in quotes, such as "30s".' : undefined,
  );
}

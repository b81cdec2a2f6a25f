import { fixed, type Functions, int, string, type TemplateFunction } from "../execution/define.js";
import { search } from "../functions/patterns.js";
import type { PassContext } from "../pass.js";
import { replaceEach } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import { checkCount } from "../values/meter.js";
import { strings } from "../values/value.js";
import { forgiving } from "./conversions.js";

type PatternFunction = TemplateFunction<PassContext>;

const match: PatternFunction = fixed([string, string], function* (pattern, text, context) {
  return yield* (yield* search(pattern, text, context)).next();
});

const findFirst: PatternFunction = fixed([string, string], function* (pattern, text, context) {
  const found = yield* search(pattern, text, context);
  return (yield* found.next()) ? text.slice(found.start, found.end) : "";
});

/** Here and in `split`, a negative count sets no limit. */
const findAll: PatternFunction = fixed([string, string, int], function* (pattern, text, most, context) {
  const found = yield* search(pattern, text, context);
  const matches: Bytes[] = [];
  while (matches.length !== most && (yield* found.next()))
    checkCount(matches.push(text.slice(found.start, found.end)));
  context.meter.reserve(matches.length);
  return strings(matches.length === 0 ? null : matches);
});

const split: PatternFunction = fixed([string, string, int], function* (pattern, text, most, context) {
  const found = yield* search(pattern, text, context);
  if (most === 0) return strings(null);
  if (text === "") return strings(pattern === "" ? [] : [""]);
  const pieces: Bytes[] = [];
  let start = 0;
  while (pieces.length + 1 !== most && (yield* found.next())) {
    if (found.end > 0) checkCount(pieces.push(text.slice(start, found.start)));
    start = found.end;
  }
  if (found.start < text.length) pieces.push(text.slice(start));
  context.meter.reserve(pieces.length);
  return strings(pieces);
});

function replacer(literal: boolean): PatternFunction {
  return fixed([string, string, string], function* (pattern, text, replacement, context) {
    return yield* (yield* search(pattern, text, context)).replaceAll(replacement, literal);
  });
}

export const patternFunctions: Functions<PassContext> = {
  regexMatch: forgiving(match, false),
  mustRegexMatch: match,
  regexFind: findFirst,
  mustRegexFind: findFirst,
  regexFindAll: findAll,
  mustRegexFindAll: findAll,
  regexSplit: split,
  mustRegexSplit: split,
  regexReplaceAll: replacer(false),
  mustRegexReplaceAll: replacer(false),
  regexReplaceAllLiteral: replacer(true),
  mustRegexReplaceAllLiteral: replacer(true),
  regexQuoteMeta: fixed([string], (text, { meter }) =>
    replaceEach(text, /[\\.+*?()|[\]{}^$]/g, meter, (mark) => `\\${mark}`),
  ),
};

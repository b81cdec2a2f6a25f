// Parses a template's text, blocks and definitions.
import { TemplateError } from "../errors.js";
import { inUnits, MAX_DELIMITER_LENGTH, MAX_FILE_BYTES } from "../limits.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import { Cursor } from "./cursor.js";
import { LIBRARY_NAMES } from "./names.js";
import { parsePipeline, type PipelineContext, stringOf } from "./pipelines.js";
import { excerpt, scan, type Token } from "./scanner.js";
import { Scope } from "./scope.js";
import type { Body, Choice, Invocation, Loop, Pipeline, Statement, Template } from "./tree.js";

/** One that is empty or absent is the usual `{{` or `}}`. */
export interface Delimiters {
  readonly left?: string | null | undefined;
  readonly right?: string | null | undefined;
}

export interface ParseOptions {
  readonly delimiters?: Delimiters | undefined;
  /** The functions that exist beside the language's own. By default, those of a job's templates. */
  readonly functions?: Iterable<string>;
}

interface Context extends PipelineContext {
  readonly bodies: Map<string, Body>;
  /** The names of those that are more than space. */
  readonly filled: Set<string>;
  readonly inLoop: boolean;
}

/** Throws a `TemplateError` at the first mistake. */
export function parseTemplate(content: string | Uint8Array, options: ParseOptions = {}): Template {
  if (Buffer.byteLength(content) > MAX_FILE_BYTES)
    throw new TemplateError("", 0, `a template can be at most ${inUnits(MAX_FILE_BYTES)} long`);
  const source = toBytes(content);
  const left = delimiterOf(options.delimiters?.left || "{{");
  // Windows PowerShell saves files so. Their actions would pass for text.
  if (/^(?:\xff\xfe|\xfe\xff)/.test(source) && source.includes(left.split("").join("\0")))
    throw new TemplateError("", 0, "this template is in UTF-16", { hint: "Save it as UTF-8." });
  const cursor = new Cursor(source, scan(source, left, delimiterOf(options.delimiters?.right || "}}")));
  const context: Context = {
    cursor,
    scope: new Scope(),
    known: options.functions ? new Set(options.functions) : LIBRARY_NAMES,
    called: new Set(),
    bodies: new Map(),
    filled: new Set(),
    inLoop: false,
  };
  const body = parseBody(context);
  if (cursor.accept("open"))
    cursor.fail(cursor.peek(), `this ${excerpt(cursor.peek().text)} belongs to no block`);
  define(context, { at: 0 }, "", body);
  return { source, bodies: context.bodies, functions: context.called };
}

function delimiterOf(text: string): Bytes {
  if (text.length <= MAX_DELIMITER_LENGTH) return toBytes(text);
  throw new TemplateError("", 0, `a delimiter can be at most ${MAX_DELIMITER_LENGTH} characters long`);
}

/** Stops before an `else` or an `end`, or at the end of the source. */
function parseBody(context: Context): Body {
  const { cursor } = context;
  const body: Statement[] = [];
  while (cursor.peek().kind !== "eof") {
    const { kind, at, text } = cursor.peek();
    if (kind === "open" && ["else", "end"].includes(cursor.peek(1).text)) break;
    cursor.next();
    if (kind === "text") body.push({ kind, at, text });
    else if (cursor.peek().text === "define") parseDefinition(context, cursor.next());
    else body.push(parseAction(context));
  }
  return body;
}

function parseAction(context: Context): Statement {
  const { cursor, scope } = context;
  const keyword = cursor.peek();
  const { at, text } = keyword;
  switch (text) {
    case "if":
    case "with":
      return scope.within(() => cursor.nested(keyword, () => parseChoice(context, cursor.next(), text)));
    case "range":
      return scope.within(() => cursor.nested(keyword, () => parseLoop(context, cursor.next())));
    case "template":
    case "block":
      return parseInvocation(context, cursor.next());
    case "break":
    case "continue":
      if (!context.inLoop) cursor.fail(keyword, `"${text}" is outside any range`);
      cursor.next();
      close(context);
      return { kind: text, at };
    default:
      return { kind: "action", at, pipeline: parseToClose(context) };
  }
}

function parseChoice(context: Context, keyword: Token, kind: Choice["kind"]): Choice {
  const branches = [];
  let hasElse: boolean;
  do {
    branches.push({ pipeline: parseToClose(context), body: parseBody(context) });
    hasElse = opens(context, "else");
  } while (hasElse && context.cursor.accept("name", kind));
  return { kind, at: keyword.at, branches, otherwise: parseRest(context, keyword, hasElse) };
}

function parseLoop(context: Context, keyword: Token): Loop {
  const pipeline = parseToClose(context, 2);
  const body = parseBody({ ...context, inLoop: true });
  const otherwise = parseRest(context, keyword, opens(context, "else"));
  return { kind: "range", at: keyword.at, pipeline, body, otherwise };
}

/** Takes what follows a block's last `else`, if it has one, and its `end`. */
function parseRest(context: Context, keyword: Token, hasElse: boolean): Body {
  if (hasElse) close(context);
  const body = hasElse ? parseBody(context) : [];
  const { cursor } = context;
  if (opens(context, "else")) cursor.fail(cursor.peek(), `the "${keyword.text}" takes no "else" here`);
  if (!opens(context, "end")) cursor.fail(keyword, `this "${keyword.text}" has no "end"`);
  close(context);
  return body;
}

function parseInvocation(context: Context, keyword: Token): Invocation {
  const name = parseTemplateName(context);
  const isBlock = keyword.text === "block";
  const pipeline = !isBlock && context.cursor.accept("close") ? undefined : parseToClose(context);
  if (isBlock) parseNamedBody(context, keyword, name);
  return { kind: "template", at: keyword.at, name, pipeline };
}

function parseDefinition(context: Context, keyword: Token): void {
  if (!context.cursor.atTopLevel) context.cursor.fail(keyword, '"define" cannot be inside a block');
  const name = parseTemplateName(context);
  close(context);
  parseNamedBody(context, keyword, name);
}

function parseNamedBody(context: Context, keyword: Token, name: string): void {
  const body = context.cursor.nested(keyword, () =>
    parseBody({ ...context, scope: new Scope(), inLoop: false }),
  );
  parseRest(context, keyword, false);
  define(context, keyword, name, body);
}

/** A definition of nothing but space gives way to another. */
function define({ cursor, bodies, filled }: Context, place: { at: number }, name: string, body: Body): void {
  if (!filled.has(name)) bodies.set(name, body);
  if (body.every((one) => one.kind === "text" && !/[^ \t-\r]/.test(one.text))) return;
  if (filled.has(name)) cursor.fail(place, `the template ${excerpt(name)} is defined twice`);
  filled.add(name);
}

function parseTemplateName({ cursor }: Context): string {
  return stringOf(cursor, cursor.expect("string", "a template's name in quotes"));
}

function parseToClose(context: Context, mostVariables?: number): Pipeline {
  const pipeline = parsePipeline(context, mostVariables);
  close(context);
  return pipeline;
}

function opens({ cursor }: Context, keyword: "else" | "end"): boolean {
  return cursor.peek(1).text === keyword && !!cursor.accept("open") && !!cursor.next();
}

function close({ cursor }: Context): void {
  cursor.expect("close", "the end of the action");
}

// Reads a format's directives and hands out its arguments. As in Go, a mistake shows in the text and is no error.
import { LimitFault } from "../errors.js";
import { type Bytes, widthAt } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { integerOf, typeOf, type Value } from "../values/value.js";
import { Printer } from "./print.js";
import { type Directive, PLAIN } from "./scalars.js";

const MAX_WIDTH = 1_000_000;

const INDEX = String.raw`(\[(?:[^\]]{0,20}\])?)?`;
const DIRECTIVE = new RegExp(
  String.raw`%([-+# 0]*)${INDEX}(\*|\d+)?(?:(\.)(?!$)${INDEX}(\*|\d+)?)?${INDEX}`,
  "y",
);

/** `adapt` may put another value in the place of each argument. */
export function* printf(
  format: Bytes,
  values: readonly Value[],
  meter: Meter,
  adapt?: (value: Value, directive: Directive) => Work<readonly [Value, Directive]>,
): Work<Bytes> {
  const printer = new Printer(meter);
  const { output } = printer;
  const args = new Arguments(values);
  let copied = 0;
  for (let start; (start = format.indexOf("%", copied)) >= 0;) {
    output.add(format.slice(copied, start));
    const { directive, end, complaints } = readDirective(format, start, args);
    copied = end;
    output.add(complaints);
    const { verb } = directive;
    if (verb === "") output.add("%!(NOVERB)");
    else if (verb === "%") output.add("%");
    else if (args.misnumbered) output.add(`%!${verb}(BADINDEX)`);
    else {
      const value = args.take();
      if (value === undefined) output.add(`%!${verb}(MISSING)`);
      else if (adapt) yield* printer.write(...(yield* adapt(value, directive)));
      else yield* printer.write(value, directive);
    }
    if (meter.tick(2)) yield;
  }
  output.add(format.slice(copied));
  const extra = args.unused();
  for (const [index, value] of extra.entries()) {
    output.add(`${index === 0 ? "%!(EXTRA " : ", "}${value === null ? "" : `${typeOf(value)}=`}`);
    yield* printer.write(value, PLAIN);
  }
  if (extra.length > 0) output.add(")");
  return output.finish();
}

function readDirective(
  format: Bytes,
  start: number,
  args: Arguments,
): { directive: Directive; end: number; complaints: string } {
  DIRECTIVE.lastIndex = start;
  const [head = "", written = "", widthIndex, widthText, point, precisionIndex, precisionText, verbIndex] =
    DIRECTIVE.exec(format) ?? [];
  args.misnumbered = widthIndex !== undefined && widthText !== "*" && (widthText ?? point) !== undefined;
  args.seek(widthIndex);
  const width = args.size(widthText);
  args.seek(precisionIndex);
  const size = point && args.size(precisionText);
  const precision = typeof size === "number" && size >= 0 ? size : undefined;
  args.seek(verbIndex);
  const verbAt = start + head.length;
  const verb = format.slice(verbAt, verbAt + widthAt(format, verbAt));
  const flags = Array.from("+-# 0").filter(
    (flag) => written.includes(flag) || (flag === "-" && (width ?? 0) < 0),
  );
  const [asSource = false, withNames = false] =
    verb === "v" ? ["#", "+"].map((flag) => flags.includes(flag)) : [];
  return {
    directive: {
      verb,
      flags: flags.filter((flag) => verb !== "v" || !"#+".includes(flag)).join(""),
      width: Math.abs(width ?? 0),
      precision,
      asSource,
      withNames,
    },
    end: verbAt + verb.length,
    complaints:
      (width === undefined ? "%!(BADWIDTH)" : "") + (point && precision === undefined ? "%!(BADPREC)" : ""),
  };
}

class Arguments {
  /** Whether the directive at hand has an index that is out of range or out of place. */
  misnumbered = false;
  readonly #values: readonly Value[];
  #next = 0;
  #reordered = false;

  constructor(values: readonly Value[]) {
    this.#values = values;
  }

  take(): Value | undefined {
    return this.#next < this.#values.length ? this.#values[this.#next++] : undefined;
  }

  /** Obeys an index such as `[2]`. */
  seek(index: string | undefined): void {
    if (index === undefined) return;
    this.#reordered = true;
    const position = /^\[\d+\]$/.test(index) ? Number(index.slice(1, -1)) : 0;
    if (position >= 1 && position <= this.#values.length) this.#next = position - 1;
    else this.misnumbered = true;
  }

  /** A width or a precision, unless it is `*` and the next argument is no integer. */
  size(written = "0"): number | undefined {
    const size = Number(written === "*" ? integerOf(this.take() ?? null) : written);
    if (Math.abs(size) > MAX_WIDTH) throw new LimitFault(`a width or precision can be at most ${MAX_WIDTH}`);
    return Number.isNaN(size) ? undefined : size;
  }

  unused(): readonly Value[] {
    return this.#reordered ? [] : this.#values.slice(this.#next);
  }
}

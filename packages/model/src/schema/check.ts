import { type Dictionary, isDictionary, lookUp, quote } from "@drover/base";
import type { Block, FieldEntry, Infer, Written } from "./block.js";
import type { Path, Problem } from "./problem.js";
import { isEqual, isZero } from "./values.js";

type Row = Dictionary<unknown>;

export interface Findings {
  readonly problems: Problem[];
  readonly warnings: Problem[];
}

/** Judges a record by its blocks' rules, and finds the settings that would not be acted on. */
export function check<B extends Block>(block: B, written: Written<B>, record: Infer<B>): Findings {
  const findings: Findings = { problems: [], warnings: [] };
  checkBlock(block, written, record, [], findings);
  return findings;
}

function checkBlock(
  block: Block,
  written: Row | undefined,
  record: Row,
  path: Path,
  findings: Findings,
): void {
  const report = (list: Problem[], key: string, message: string): void =>
    void list.push({ path: [...path, key], message });

  for (const entry of block.judged) {
    const { key, hclName, shape, fate, isRequired, isLabel, isDropped } = entry;
    const value = isDropped ? written?.[key] : record[key];
    if (value === undefined) continue;
    const name = hclName || key;
    if (isRequired && isZero(value))
      report(findings.problems, key, isLabel ? "It needs a name." : `${name} is required.`);
    if ((fate === "refused" || fate === "ignored") && !isHarmless(entry, value))
      report(fate === "refused" ? findings.problems : findings.warnings, key, describeFate(entry));
    if (isDropped) continue;
    if (shape.kind === "one" && value) {
      checkBlock(shape.block, written?.[key] as Row | undefined, value as Row, [...path, key], findings);
    } else if (shape.kind === "named") {
      const writtenItems = written?.[key] as Dictionary<Row> | undefined;
      for (const [label, item] of Object.entries(value as Dictionary<Row>))
        checkBlock(shape.block, lookUp(writtenItems, label), item, [...path, key, label], findings);
    } else if (shape.kind === "many" && value) {
      const writtenItems = written?.[key] as Row[] | undefined;
      (value as Row[]).forEach((item, i) =>
        checkBlock(shape.block, writtenItems?.[i], item, [...path, key, i], findings),
      );
      for (const [i, label] of repeatedLabels(shape.block, value as Row[])) {
        const message = `There is more than one ${name} named ${quote(label)}.`;
        findings.problems.push({ path: [...path, key, i], message });
      }
    }
  }
  for (const rule of block.rules) {
    for (const found of rule(record as never)) {
      const { isWarning, ...problem }: Problem =
        typeof found === "string" ? { path: [], message: found } : found;
      (isWarning ? findings.warnings : findings.problems).push({
        ...problem,
        path: [...path, ...problem.path],
      });
    }
  }
}

function isHarmless({ harmless, isDropped, shape }: FieldEntry, value: unknown): boolean {
  // Even an empty one asks for its defaults.
  if (isDropped && shape.kind === "one") return false;
  if (harmless === undefined || value === undefined) return isZero(value);
  if (!isDictionary(value)) return value === harmless;
  return isEqual(Object.fromEntries(Object.entries(value).filter(([, part]) => !isZero(part))), harmless);
}

/** What to tell someone who set a field that is refused or ignored. */
export function describeFate({ key, hclName, fate, harmless, reason }: FieldEntry): string {
  const hasException = harmless !== undefined && !isDictionary(harmless);
  const subject = (hclName || key) + (hasException ? ` other than ${JSON.stringify(harmless)}` : "");
  const outcome =
    fate === "refused" ? "is not supported by this version of drover" : "has no effect in drover";
  return `${subject} ${outcome}.${reason ? ` ${reason}` : ""}`;
}

/** The position and label of each item that has an earlier one's label. */
function* repeatedLabels({ labelKey }: Block, items: readonly Row[]): Iterable<[number, string]> {
  if (labelKey === undefined || items.length < 2) return;
  const seen = new Set<string>();
  for (const [i, item] of items.entries()) {
    const label = item[labelKey] as string;
    if (seen.has(label)) yield [i, label];
    seen.add(label);
  }
}

/** Each value that occurs more than once. */
export function repeated<T>(values: readonly T[]): Set<T> {
  const seen = new Set<T>();
  return new Set(values.filter((value) => seen.has(value) || !seen.add(value)));
}

import { type Dictionary, quote } from "@drover/base";
import type { Block, Infer, Written } from "./block.js";
import type { Path, Problem } from "./problem.js";
import { isZero } from "./values.js";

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

  for (const { key, hclName, shape, fate, isRequired, isLabel, isDropped } of block.entries) {
    const value = record[key];
    const name = hclName || key;
    if (isRequired && isZero(value))
      report(findings.problems, key, isLabel ? "It needs a name." : `${name} is required.`);
    if ((fate === "refused" || fate === "ignored") && !isZero(isDropped ? written?.[key] : value)) {
      if (fate === "refused")
        report(findings.problems, key, `${name} is not supported by this version of drover.`);
      else report(findings.warnings, key, `${name} has no effect in drover.`);
    }
    if (shape.kind === "one" && value) {
      checkBlock(shape.block, written?.[key] as Row | undefined, value as Row, [...path, key], findings);
    } else if (shape.kind === "many" && value) {
      const writtenItems = written?.[key] as Row[] | undefined;
      (value as Row[]).forEach((item, i) =>
        checkBlock(shape.block, writtenItems?.[i], item, [...path, key, i], findings),
      );
      for (const label of repeatedLabels(shape.block, value as Row[])) {
        report(findings.problems, key, `There is more than one ${name} named ${quote(label)}.`);
      }
    }
  }
  for (const rule of block.rules) {
    for (const message of rule(record as never)) findings.problems.push({ path, message });
  }
}

function repeatedLabels({ labelKey }: Block, items: readonly Row[]): Iterable<string> {
  return labelKey === undefined || items.length < 2
    ? []
    : repeated(items.map((item) => item[labelKey] as string));
}

/** Each value that occurs more than once. */
export function repeated<T>(values: readonly T[]): Set<T> {
  const seen = new Set<T>();
  return new Set(values.filter((value) => seen.has(value) || !seen.add(value)));
}

// What a task's record says of its templates.
import { isEqual, type Template } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import type { TemplateRecord } from "../store/records.js";

const UNWRITTEN: TemplateRecord = { text: "", inputs: "", told: "", version: 0 };

export function recordOf({ record }: TaskContext, position: number): TemplateRecord {
  return record.templates?.[position] ?? UNWRITTEN;
}

/** Changes those of them that `revise` does, all at once. */
export function reviseRecords(
  context: TaskContext,
  revise: (record: TemplateRecord, position: number) => TemplateRecord,
): void {
  const revised = context.task.Templates.map((_, position) => revise(recordOf(context, position), position));
  if (!isEqual(revised, context.record.templates)) context.keepTemplates(revised);
}

/** A template whose file has a text that the task was neither started with nor told of. */
export interface Untold {
  readonly position: number;
  readonly template: Template;
  /** Its digest. */
  readonly text: string;
}

export function untoldIn(context: TaskContext): Untold[] {
  return context.task.Templates.flatMap((template, position) => {
    const { text, told } = recordOf(context, position);
    return text === "" || text === told || template.ChangeMode === "noop" ? [] : { position, template, text };
  });
}

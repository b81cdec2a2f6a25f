import type { DiffType, JobDiff, ObjectDiff } from "@drover/model";

export interface DiffLine {
  readonly type: DiffType;
  readonly depth: number;
  readonly text: string;
  /** What the change does to running tasks. */
  readonly note: string;
}

/** Only what changes, and the blocks that it is in. */
export function diffLines(diff: JobDiff): DiffLine[] {
  return [
    ...contents(diff, 0),
    ...diff.TaskGroups.flatMap((group) => [
      ...block(group, `Group ${JSON.stringify(group.Name)}`, 0),
      ...group.Tasks.flatMap((task) => block(task, `Task ${JSON.stringify(task.Name)}`, 1, task.Annotations)),
    ]),
  ];
}

function block(diff: ObjectDiff, text: string, depth: number, notes: readonly string[] = []): DiffLine[] {
  return diff.Type === "None"
    ? []
    : [{ type: diff.Type, depth, text, note: notes.join(", ") }, ...contents(diff, depth + 1)];
}

function contents({ Fields, Objects }: Pick<ObjectDiff, "Fields" | "Objects">, depth: number): DiffLine[] {
  const fields = Fields.filter(({ Type }) => Type !== "None").map(({ Type, Name, Old, New, Annotations }) => {
    const values = Type === "Edited" ? [Old, New] : [Type === "Added" ? New : Old];
    return {
      type: Type,
      depth,
      text: `${Name}: ${values.map((value) => JSON.stringify(value)).join(" → ")}`,
      note: Annotations.join(", "),
    };
  });
  return [...fields, ...Objects.flatMap((object) => block(object, object.Name, depth))];
}

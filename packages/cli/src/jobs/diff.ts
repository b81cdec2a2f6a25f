// A plan's diff as text. Siblings line up their markers and their values.
import { quote } from "@drover/base";
import type { DiffType, FieldDiff, JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from "@drover/model";
import { type Detail, inOrder } from "../terminal/format.js";
import { bold, joined, type Style, styled, type Text } from "../terminal/text.js";

const MARKERS: Record<DiffType, { sign: string; style?: Style }> = {
  None: { sign: "" },
  Added: { sign: "+ ", style: "green" },
  Deleted: { sign: "- ", style: "red" },
  Edited: { sign: "+/- ", style: "yellow" },
};

const ACTION_STYLES: Partial<Record<string, Style>> = {
  create: "green",
  destroy: "red",
  migrate: "blue",
  canary: "blue",
  "in-place update": "cyan",
  "create/destroy update": "yellow",
};

type Diff = Pick<ObjectDiff, "Type" | "Fields" | "Objects">;

/** Without `verbose`, what is added or removed whole is only named. */
export function describeDiff(job: JobDiff, { verbose }: Detail): Text[] {
  const contents = (diff: Diff, indent: number): Text[] =>
    verbose || diff.Type === "Edited" ? members(diff, indent) : [];

  const task = (diff: TaskDiff, width: number): Text[] => [
    joined(marker(diff, 2, width), bold(`Task: ${quote(diff.Name)}`), annotations(diff.Annotations)),
    ...contents(diff, 4),
  ];
  const group = (diff: TaskGroupDiff, width: number): Text[] => {
    const updates = inOrder(diff.Updates).map(([action, count]) => `${count} ${action}`);
    return [
      joined(marker(diff, 0, width), bold(`Task Group: ${quote(diff.Name)}`), annotations(updates)),
      ...contents(diff, 2),
      ...aligned(diff.Tasks, task),
      "",
    ];
  };
  return [
    joined(marker(job, 0, 0), bold(`Job: ${quote(job.ID)}`)),
    ...contents(job, 0),
    ...aligned(job.TaskGroups, group),
  ];
}

function members({ Fields, Objects }: Diff, indent: number): Text[] {
  const nameWidth = Fields.reduce((widest, { Name }) => Math.max(widest, Name.length), 0);
  return aligned([...Fields, ...Objects], (member, width) => {
    const start = marker(member, indent, width);
    const inner = indent + width - MARKERS[member.Type].sign.length + 2;
    if ("Fields" in member)
      return [joined(start, `${member.Name} {`), ...members(member, inner), `${" ".repeat(indent + width)}}`];
    return [
      joined(
        start,
        `${member.Name}: `.padEnd(nameWidth + 2),
        change(member),
        annotations(member.Annotations),
      ),
    ];
  });
}

function aligned<T extends Pick<Diff, "Type">>(
  siblings: readonly T[],
  describe: (one: T, markerWidth: number) => Text[],
): Text[] {
  const width = siblings.reduce((widest, { Type }) => Math.max(widest, MARKERS[Type].sign.length), 0);
  return siblings.flatMap((one) => describe(one, width));
}

function marker({ Type }: Pick<Diff, "Type">, indent: number, width: number): Text {
  const { sign, style } = MARKERS[Type];
  return joined(" ".repeat(indent), styled(style, sign.padEnd(width)));
}

function change({ Type, Old, New }: FieldDiff): string {
  return Type === "Edited" ? `${quote(Old)} => ${quote(New)}` : quote(Type === "Deleted" ? Old : New);
}

/** Each is a word or a count, and then an action: `forces create`, `2 destroy`. */
function annotations(notes: readonly string[]): Text {
  const coloured = notes.map((note) => styled(ACTION_STYLES[note.slice(note.indexOf(" ") + 1)], note));
  return notes.length === 0 ? "" : joined(" (", ...coloured.flatMap((note) => [", ", note]).slice(1), ")");
}

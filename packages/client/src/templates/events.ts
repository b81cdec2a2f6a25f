// What templates tell of a task. Where Nomad has such an event, it has Nomad's type and opening words.
import type { ChangeScript } from "@drover/model";
import { event, failing, type Happening } from "../tasks/events.js";
import type { Lack } from "./inputs.js";

const MOST_NAMED = 3;

const oneLine = (text: string): string => text.replaceAll("\n", "; ");

export function missing(lacks: readonly Lack[]): Happening {
  const names = [...new Set(lacks.map(({ what }) => what))].sort();
  const more = names.length > MOST_NAMED ? [`and ${names.length - MOST_NAMED} more`] : [];
  const denied = lacks.find(({ denial }) => denial);
  const held = lacks.find(({ obstacle }) => obstacle);
  const why = denied
    ? `. Permission denied for ${denied.what}: ${denied.denial}`
    : held
      ? `. For ${held.what}: ${held.obstacle}`
      : "";
  return event("Template", `Missing: ${[...names.slice(0, MOST_NAMED), ...more].join(", ")}${why}`);
}

export const failed = (problem: string): Happening =>
  failing(event("Killing", `Template failed: ${oneLine(problem)}`));

export const spared = (problem: string): Happening =>
  event("Template", `Template failed, so its file stays as it is: ${oneLine(problem)}`);

export const restarting = event("Restart Signaled", "Template with change_mode restart re-rendered");

export const signaling = (signal: string): Happening =>
  event("Signaling", "Template re-rendered", { signal });

export const scriptRan = ({ Command, Args }: ChangeScript): Happening =>
  event(
    "Task hook message",
    `Template successfully ran script ${Command} with arguments: [${Args.join(" ")}]. Exit code: 0`,
  );

/** `outcome` follows the word "but". */
export const scriptFailed = ({ Command, Args }: ChangeScript, outcome: string): Happening =>
  event(
    "Task hook failed",
    `Template ran script ${Command} with arguments [${Args.join(" ")}] on change but ${outcome}`,
  );

export const scriptFatal = failing(event("Killing", "Template script failed, task is being killed"));

export const awaitingTurn = event(
  "Template",
  "A rolling template has changed: waiting for this allocation's turn, within the group's max_parallel",
);

export const halted = (reason: string): Happening =>
  event("Template", `The roll of a changed template has stopped until its data changes again: ${reason}`);

export const signalFailed = (signal: string, problem: string): Happening =>
  event("Task hook failed", `Template failed to send ${signal}: ${problem}`);

// Tells a running task that its templates have changed, by their `change_mode`. What it has yet to be told follows
// from its record, so a new agent finishes what the last one left.
import { finished } from "node:stream/promises";
import {
  DroverError,
  formatDuration,
  messageOf,
  sleep,
  toMillis,
  unlessAborted,
  withDeadline,
} from "@drover/base";
import type { ChangeScript } from "@drover/model";
import { taskInterpolator } from "../tasks/run-spec.js";
import type { Supervision } from "../tasks/supervision.js";
import * as events from "./events.js";
import { reviseRecords, type Untold, untoldIn } from "./records.js";

/** `roundEnded` resolves once the files that are being written together all are. */
export async function announceChanges(
  supervision: Supervision,
  roundEnded: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { world, context, changed, stopping } = supervision;
  const due = (): Untold[] => {
    if (context.record.isRestarting || context.record.state.Failed) return [];
    // A restart would cut short a shutdown's delay.
    const isEnding = stopping.isSet || context.allocation.stopping.isSet;
    return untoldIn(context).filter(({ template }) => !isEnding || template.ChangeMode !== "restart");
  };
  for (;;) {
    await changed.until(() => due().length > 0, signal);
    // Turns keep a rolling template's allocations apart already.
    const splay = due().reduce(
      (most, { template }) => Math.max(most, template.Rolling ? 0 : toMillis(template.Splay)),
      0,
    );
    await sleep(world.clock, Math.round(splay * world.random.float()), signal);
    await unlessAborted(Promise.allSettled([roundEnded()]), signal);
    const untold = due();
    if (untold.some(({ template }) => template.ChangeMode === "restart")) context.restart(events.restarting);
    else await notify(supervision, untold, signal);
  }
}

async function notify(
  supervision: Supervision,
  untold: readonly Untold[],
  signal: AbortSignal,
): Promise<void> {
  const { context, run } = supervision;
  const byMode = (mode: string): Untold["template"][] =>
    untold.map(({ template }) => template).filter(({ ChangeMode }) => ChangeMode === mode);
  for (const name of new Set(byMode("signal").map(({ ChangeSignal }) => ChangeSignal))) {
    context.note(events.signaling(name));
    await run
      .signal(name)
      .catch((error: unknown) => context.note(events.signalFailed(name, messageOf(error))));
  }
  for (const { ChangeScript: script } of byMode("script"))
    if (script) await runScript(supervision, script, signal);
  signal.throwIfAborted();
  const told = new Map(untold.map(({ position, text }) => [position, text]));
  if (told.size > 0)
    reviseRecords(context, (record, position) => ({ ...record, told: told.get(position) ?? record.told }));
}

async function runScript(
  { world, context }: Supervision,
  script: ChangeScript,
  signal: AbortSignal,
): Promise<void> {
  const reason = (): Error =>
    new DroverError("unavailable", `it timed out after ${formatDuration(script.Timeout)}`);
  const deadline = { clock: world.clock, signal, timeoutMs: toMillis(script.Timeout), reason };
  const run = async (inTime: AbortSignal): Promise<string | undefined> => {
    const argv = [taskInterpolator(context)(script.Command), ...script.Args];
    const execution = await context.exec({ argv, hasTerminal: false }, inTime);
    execution.stdin.end();
    // Its output may be secret, so none is kept.
    await Promise.all([execution.stdout, execution.stderr].map((output) => finished(output.resume())));
    const code = await execution.exitCode();
    return code === 0 ? undefined : `it exited with code: ${code}`;
  };
  const problem = await withDeadline(deadline, (inTime) => unlessAborted(run(inTime), inTime)).catch(
    messageOf,
  );
  signal.throwIfAborted();
  context.note(problem ? events.scriptFailed(script, problem) : events.scriptRan(script));
  if (problem && script.FailOnError) context.stop(events.scriptFatal);
}

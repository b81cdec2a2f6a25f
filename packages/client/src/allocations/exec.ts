// Runs an operator's command, or one of a job's actions, in a task.
import { closingFrame, type InteractiveName, type NodeHandlers, outputFrames, readInput } from "@drover/api";
import { childOf, DroverError, Notifier, quote, unlessAborted } from "@drover/base";
import type { Action } from "@drover/model";
import type { Command, Execution } from "../drivers/driver.js";
import { taskNamed } from "../tasks/named.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import type { AllocationRunner } from "./allocation-runner.js";

/** The first chunk of an answer, which lets input begin to flow. */
const STARTED = new Uint8Array();

export function execHandlers(
  allocation: (id: string) => AllocationRunner,
  { isDisabled }: { isDisabled: boolean },
): NodeHandlers<InteractiveName> {
  function enter(id: string): AllocationRunner {
    if (!isDisabled) return allocation(id);
    throw new DroverError("forbidden", "Permission denied: this node has disable_remote_exec set.");
  }
  return {
    async *"allocations.exec"({ id, task, command, tty }, signal, _body, input) {
      yield* converse(taskNamed(enter(id).tasks, task), { argv: command, hasTerminal: tty }, input, signal);
    },
    async *"jobs.runAction"({ id, allocID, group, task: taskName, action, tty }, signal, _body, input) {
      const { assignment, tasks } = enter(allocID);
      if (assignment.JobID !== id || (group !== "" && assignment.TaskGroup !== group))
        throw new DroverError(
          "invalid",
          `Allocation ${quote(allocID)} belongs to group ${quote(assignment.TaskGroup)} of job ${quote(assignment.JobID)}.`,
        );
      const task = taskNamed(tasks, taskName);
      // Never interpolated: a dispatcher's meta would become part of a shell's script.
      const { Command: program, Args } = actionNamed(task, action);
      yield* converse(task, { argv: [program, ...Args], hasTerminal: tty }, input, signal);
    },
  };
}

function actionNamed({ task }: TaskRunner, name: string): Action {
  const action = task.Actions.find(({ Name }) => Name === name);
  if (action) return action;
  throw new DroverError("not-found", `action ${quote(name)} not found in task ${quote(task.Name)}`, {
    hint: `The task has: ${task.Actions.map(({ Name }) => quote(Name)).join(", ") || "none"}.`,
  });
}

/** However the answer ends, the command does not outlive it. */
async function* converse(
  task: TaskRunner,
  command: Omit<Command, "spec">,
  input: AsyncIterable<Uint8Array> | undefined,
  wanted: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { controller, release } = childOf(wanted);
  const { signal } = controller;
  try {
    const execution = await task.exec(command, signal);
    // Arguments may hold secrets.
    task.allocation.log.info({ task: task.name, program: command.argv[0] }, "running a command in the task");
    feed(execution, input ?? [], signal).catch((error: unknown) => controller.abort(error));
    yield STARTED;
    yield* outputOf(execution, signal);
    yield* outputFrames({ exitCode: await unlessAborted(execution.exitCode(), signal) });
  } finally {
    controller.abort();
    release();
  }
}

async function feed(
  execution: Execution,
  frames: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  const { stdin } = execution;
  for await (const frame of frames)
    for (const input of readInput(frame)) {
      // A resize can lose a race with the command's end, whose output is still wanted.
      if ("size" in input) await execution.resize(input.size).catch(() => {});
      else if (!stdin.writable) continue;
      else if ("stdin" in input)
        await unlessAborted(new Promise((taken) => stdin.write(input.stdin, taken)), signal);
      else stdin.end();
    }
  stdin.end();
}

/** Takes from each stream in turn, and only when the last frame has been taken. */
async function* outputOf(execution: Execution, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const open = new Set(["stdout", "stderr"] as const);
  const stirred = new Notifier();
  for (const name of open)
    for (const event of ["readable", "end", "close", "error"])
      execution[name].on(event, () => stirred.notify());

  while (open.size > 0) {
    let isIdle = true;
    for (const name of open) {
      // An abort ends the streams too, which must not pass for the command's own end.
      signal.throwIfAborted();
      const stream = execution[name];
      if (stream.errored) throw stream.errored;
      const data = stream.read() as Uint8Array | null;
      if (!data && stream.readable) continue;
      isIdle = false;
      if (!data) open.delete(name);
      yield* data ? outputFrames({ stream: name, data }) : [closingFrame(name)];
    }
    if (isIdle) await stirred.next(signal);
  }
}

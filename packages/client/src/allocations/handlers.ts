// The API's operations on an allocation's tasks.
import { constants } from "node:os";
import type { BodyOf, NodeHandlers, Receipt } from "@drover/api";
import { DroverError, quote } from "@drover/base";
import { restartSignaled } from "../tasks/events.js";
import { taskNamed } from "../tasks/named.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import type { AllocationRunner } from "./allocation-runner.js";

export const DONE = Buffer.from(JSON.stringify({ Index: 0 } satisfies Receipt));

export function taskHandlers(
  allocation: (id: string) => AllocationRunner,
): NodeHandlers<"allocations.restart" | "allocations.signal"> {
  return {
    async *"allocations.restart"({ id }, signal, body) {
      await restart(allocation(id), body, signal);
      yield DONE;
    },
    async *"allocations.signal"({ id }, _signal, { Task, Signal }) {
      const name = signalNamed(Signal);
      // All at once: the first one's death may stop the others.
      await Promise.all(running(allocation(id), Task).map((task) => task.signal(name)));
      yield DONE;
    },
  };
}

async function restart(
  allocation: AllocationRunner,
  { TaskName, AllTasks, NoShutdownDelay }: BodyOf<"allocations.restart">,
  signal: AbortSignal,
): Promise<void> {
  const restartable = (): TaskRunner[] => {
    if (allocation.stopping.isSet)
      throw new DroverError("conflict", "restart of an alloc that should not run");
    return running(allocation, TaskName);
  };
  // Refuses before the wait too, so that it does so at once.
  restartable();

  async function carryOut(): Promise<void> {
    if (AllTasks) for (const task of allocation.tasks) if (task.isDead) await task.ended.wait(signal);
    const restarted = restartable();
    const revived = AllTasks ? allocation.tasks.filter(({ ended }) => ended.isSet) : [];
    const cause = restartSignaled(TaskName === "" ? (AllTasks ? "all tasks" : "running tasks") : "task");
    for (const task of restarted) task.restart(cause);
    for (const task of revived) allocation.revive(task, cause);
    await Promise.all([...restarted, ...revived].map((task) => expectBack(task, signal)));
  }
  await (TaskName === ""
    ? allocation.outOfService({ isDelayed: !NoShutdownDelay }, carryOut, signal)
    : carryOut());
}

async function expectBack(task: TaskRunner, signal: AbortSignal): Promise<void> {
  if (await task.cameBack(signal)) return;
  throw new DroverError("conflict", `Task ${quote(task.name)} did not start again.`, {
    hint: "`alloc status` shows what happened to it.",
  });
}

/** The one named, or else all that run. There is at least one. */
function running({ tasks }: AllocationRunner, name: string): TaskRunner[] {
  const chosen = (name === "" ? tasks : [taskNamed(tasks, name)]).filter(({ isRunning }) => isRunning);
  if (chosen.length === 0) throw new DroverError("conflict", "Task not running");
  return chosen;
}

/** In any case, and with or without its "SIG". */
function signalNamed(given: string): string {
  const name = given.toUpperCase().replace(/^(SIG)?/, "SIG");
  if (Object.hasOwn(constants.signals, name)) return name;
  throw new DroverError("invalid", `${quote(given)} is not a signal.`, {
    hint: "Give a name such as SIGHUP.",
  });
}

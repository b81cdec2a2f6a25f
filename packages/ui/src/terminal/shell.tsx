import { lookUp } from "@drover/base";
import type { Task } from "@drover/model";
import type { Allocation } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { useWork } from "../live/work.js";
import { Button } from "../parts/actions.js";
import { Empty, Problem } from "../parts/states.js";
import { wordsOf } from "./words.js";

/** No link starts a command: only the button does. */
export function Shell({
  allocation,
  task: { Name: task, Driver: driver },
}: {
  allocation: Allocation;
  task: Task;
}): JSX.Element {
  const { drover, lacks } = useSession();
  const [line, setLine] = useState("/bin/sh");
  const [run, setRun] = useState<{ command: string[]; hangUp: AbortController }>();
  const [ending, setEnding] = useState<{ exitCode?: number; error?: unknown }>();
  const screen = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useWork(
    async (signal) => {
      if (!run) return;
      try {
        const { runOnScreen } = await import("./screen.js");
        signal.throwIfAborted();
        const exitCode = await runOnScreen(
          screen.current as HTMLElement,
          (input) =>
            drover.allocations.exec(
              { id: allocation.ID, task, command: run.command, tty: true, ...input },
              { signal: AbortSignal.any([signal, run.hangUp.signal]) },
            ),
          { signal, onLeave: () => field.current?.focus() },
        );
        setEnding({ exitCode });
      } catch (error) {
        if (!signal.aborted) setEnding(run.hangUp.signal.aborted ? {} : { error });
      }
    },
    [run],
  );

  const isRunning = run !== undefined && ending === undefined;
  const lack =
    lacks("allocations.exec", { namespace: allocation.Namespace, driver }) ??
    (lookUp(allocation.TaskStates, task)?.State === "running" ? undefined : "The task is not running.");
  const connect = (event: Event): void => {
    event.preventDefault();
    if (isRunning) return;
    setEnding(undefined);
    setRun({ command: wordsOf(line), hangUp: new AbortController() });
  };
  return (
    <section class="card">
      <form class="filters" onSubmit={connect}>
        <input
          ref={field}
          class="command"
          aria-label="Command"
          required
          spellcheck={false}
          value={line}
          onInput={({ currentTarget }) => setLine(currentTarget.value)}
        />
        {isRunning ? (
          <Button key="off" label="Disconnect" onClick={() => run.hangUp.abort()} />
        ) : (
          <Button key="on" label="Connect" kind="primary" lack={lack} />
        )}
        <span class="muted" role="status">
          {isRunning
            ? "Shift+Escape leaves the terminal."
            : ending?.exitCode === undefined
              ? ending && "Disconnected."
              : `It exited with code ${ending.exitCode}.`}
        </span>
      </form>
      {ending?.error !== undefined && <Problem error={ending.error} />}
      {run ? (
        <div class="screen">
          <div ref={screen} />
        </div>
      ) : (
        <Empty>{lack ?? "Connect to run this command inside the task."}</Empty>
      )}
    </section>
  );
}

// Waiting for files to change, without missing a change that comes while they are being read.
import { watch } from "node:fs";
import { type Cancel, type Clock, Notifier } from "@drover/base";

const POLL_MS = 1000;

/** Remembers that something changed until the next `wait`. */
export class ChangeFlag {
  readonly #notifier = new Notifier();
  #raised = false;

  readonly raise = (): void => {
    this.#raised = true;
    this.#notifier.notify();
  };

  async wait(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    await this.#notifier.until(() => this.#raised, signal);
    this.#raised = false;
  }
}

/** Calls back on the system's notice, and every second too: watches run out, and some changes give none. */
export function watchPath(clock: Clock, path: string, onChange: () => void): Cancel {
  const poll = (): void => {
    cancelPoll = clock.after(POLL_MS, poll);
    onChange();
  };
  let cancelPoll = clock.after(POLL_MS, poll);
  const unwatch = subscribe(path, onChange);
  return () => {
    cancelPoll();
    unwatch();
  };
}

function subscribe(path: string, onChange: () => void): Cancel {
  try {
    const watcher = watch(path, onChange).on("error", onChange);
    return () => watcher.close();
  } catch {
    return () => {};
  }
}

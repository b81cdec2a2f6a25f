// Background work has an owner: a scope, which aborts its children, awaits them and reports their
// failure. Work that is aborted may reject with its signal's reason; that is not a failure.
import { lightController, whenAborted } from "./abort.js";
import { abortable, type Clock } from "./clock.js";

export interface Scope {
  readonly signal: AbortSignal;
  /** Starts a child. If it fails, the whole scope is aborted and rejects with that error. */
  spawn(name: string, work: (signal: AbortSignal) => Promise<void>): void;
  /** Aborts the children, so that the scope ends without an error. */
  close(): void;
}

/** Runs `body`, and settles once it and every child it spawned have ended. */
export async function withScope(
  parent: AbortSignal,
  body: (scope: Scope) => void | Promise<void>,
): Promise<void> {
  const { controller, release } = childOf(parent);
  const { signal } = controller;
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];

  const spawn: Scope["spawn"] = (name, work) => {
    if (signal.aborted) return;
    const child = (async () => work(signal))()
      .catch((error: unknown) => {
        if (isAbort(error, signal)) return;
        if (error instanceof Error && !("task" in error)) Object.assign(error, { task: name });
        failures.push(error);
        controller.abort();
      })
      .finally(() => running.delete(child));
    running.add(child);
  };

  spawn("main", async () => body({ signal, spawn, close: () => controller.abort() }));
  while (running.size > 0) await Promise.all(running);
  release();
  if (failures.length > 0) throw failures[0];
}

/** Whether `error` only says that `signal` was aborted. */
export function isAbort(error: unknown, signal: AbortSignal): boolean {
  return (
    signal.aborted && (error === signal.reason || (error instanceof Error && error.name === "AbortError"))
  );
}

/** Resolves when the signal is aborted. */
export function untilAborted(signal: AbortSignal): Promise<void> {
  return abortable<void>(signal, () => () => {}).catch(() => {});
}

/** Runs `work` with a signal that also aborts after a delay, with `reason()`. */
export async function withDeadline<T>(
  {
    clock,
    signal,
    timeoutMs,
    reason,
  }: { clock: Clock; signal: AbortSignal; timeoutMs: number; reason: () => Error },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { controller, release } = childOf(signal);
  const cancel = clock.after(timeoutMs, () => controller.abort(reason()));
  try {
    return await work(controller.signal);
  } finally {
    cancel();
    release();
  }
}

/** The same, for work that is only worth a short wait: running out of time is no error. */
export async function waitAtMost(
  limit: { clock: Clock; signal: AbortSignal; timeoutMs: number },
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const late = new Error("It is taking long.");
  await withDeadline({ ...limit, reason: () => late }, work).catch((error: unknown) => {
    if (error !== late) throw error;
  });
}

/** A controller that follows `parent` until released. `AbortSignal.any` would leak on a long-lived parent. */
export function childOf(parent: AbortSignal): { controller: AbortController; release: () => void } {
  const controller = lightController();
  const follow = (): void => controller.abort(parent.reason);
  if (parent.aborted) follow();
  return { controller, release: whenAborted(parent, follow) };
}

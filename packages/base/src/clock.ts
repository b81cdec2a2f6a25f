import { whenAborted } from "./abort.js";
import type { UnixNanos } from "./time.js";

export type Cancel = () => void;

export interface Clock {
  /** Wall time. It can jump either way. */
  now(): UnixNanos;
  /** Time since an arbitrary start. It never decreases. */
  monotonicMs(): number;
  /** Calls back once, after a delay of any length. */
  after(delayMs: number, callback: () => void): Cancel;
  /** Calls back once, as soon as waiting I/O has had its turn. */
  soon(callback: () => void): Cancel;
}

/** Turns a cancellable callback into a promise that rejects on abort, leaving no listener behind. */
export function abortable<T>(
  signal: AbortSignal,
  start: (resolve: (value: T) => void) => Cancel,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stopWaiting = whenAborted(signal, () => {
      cancel();
      reject(signal.reason);
    });
    const cancel = start((value) => {
      stopWaiting();
      resolve(value);
    });
  });
}

/** Settles as `work` does, or rejects on abort and leaves it to end unwatched. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const stopWaiting = signal.aborted ? undefined : whenAborted(signal, () => reject(signal.reason));
    work.then(
      (value) => {
        stopWaiting?.();
        resolve(value);
      },
      (error: unknown) => {
        stopWaiting?.();
        reject(error);
      },
    );
  });
}

export function sleep(clock: Clock, delayMs: number, signal: AbortSignal): Promise<void> {
  return abortable(signal, (resolve) => clock.after(delayMs, resolve));
}

/** Lets I/O and other work run in the middle of a long computation. */
export function breathe(clock: Clock): Promise<void> {
  return new Promise((resolve) => void clock.soon(resolve));
}

/** Runs a long computation, letting other work in at each of its pauses. */
export async function politely<T>(clock: Clock, work: Generator<void, T>, signal: AbortSignal): Promise<T> {
  for (let step = work.next(); ; step = work.next()) {
    if (step.done) return step.value;
    await breathe(clock);
    signal.throwIfAborted();
  }
}

/** Runs it to its end, with no pause. */
export function atOnce<T>(work: Generator<void, T>): T {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}

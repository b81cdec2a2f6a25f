// Abort signals that are cheap enough for every session, request and wait to have one.
import { setMaxListeners } from "node:events";

/**
 * On Node 20 each native signal gets a hidden class of its own, and thousands of those slow all other code. Node's
 * functions take this one in its place, but for `fetch`.
 */
class LightSignal extends EventTarget implements AbortSignal {
  aborted = false;
  onabort = null;
  waiting: Set<() => void> | undefined;
  #reason: unknown;

  /** An exception takes a stack trace, so it is made only for whoever asks. */
  get reason(): unknown {
    if (this.aborted) this.#reason ??= new DOMException("This operation was aborted", "AbortError");
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  override addEventListener(...args: Parameters<EventTarget["addEventListener"]>): void {
    setMaxListeners(0, this);
    super.addEventListener(...args);
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.#reason = reason;
    const { waiting: callbacks = [] } = this;
    this.waiting = undefined;
    for (const callback of callbacks) callback();
    this.dispatchEvent(new Event("abort"));
  }
}

export function lightController(): AbortController {
  const signal = new LightSignal();
  return { signal, abort: (reason?: unknown) => signal.abort(reason) };
}

// A signal searches its listeners each time one is added or removed, which is quadratic when thousands of sessions or
// queries wait on the same one. So they share a single listener, and a light signal calls them itself.
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls back once, unless the signal has aborted already. The callback must not throw. */
export function whenAborted(signal: AbortSignal, callback: () => void): () => void {
  const isNative = !(signal instanceof LightSignal);
  const callbacks = waitingOn(signal);
  if (isNative && callbacks.size === 0) signal.addEventListener("abort", hear);
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && isNative && callbacks.size === 0)
      signal.removeEventListener("abort", hear);
  };
}

/** How many callbacks wait on it, for finding leaks. */
export function countWaiting(signal: AbortSignal): number {
  return waitingOn(signal).size;
}

function waitingOn(signal: AbortSignal): Set<() => void> {
  if (signal instanceof LightSignal) return (signal.waiting ??= new Set());
  const callbacks = waiting.get(signal) ?? new Set();
  waiting.set(signal, callbacks);
  return callbacks;
}

function hear(this: AbortSignal): void {
  const callbacks = waitingOn(this);
  this.removeEventListener("abort", hear);
  waiting.delete(this);
  for (const callback of callbacks) callback();
}

import { childOf, type Clock, Notifier } from "@drover/base";

/** Passes on what `source` yields, and yields undefined at once and after each quiet `everyMs`. */
export async function* withPulse<T>(
  { clock, everyMs, signal }: { clock: Clock; everyMs: number; signal: AbortSignal },
  source: (signal: AbortSignal) => AsyncGenerator<T, void, void>,
): AsyncGenerator<T | undefined, void, void> {
  const { controller, release } = childOf(signal);
  const items = source(controller.signal);
  const woken = new Notifier();
  try {
    yield undefined;
    for (;;) {
      const next = { settled: false, result: items.next() };
      const wake = (): void => {
        next.settled = true;
        woken.notify();
      };
      next.result.then(wake, wake);
      while (!next.settled) {
        await woken.next(signal).finally(clock.after(everyMs, () => woken.notify()));
        if (!next.settled) yield undefined;
      }
      const { done, value } = await next.result;
      if (done) return;
      yield value;
    }
  } finally {
    controller.abort();
    release();
    await items.return();
  }
}

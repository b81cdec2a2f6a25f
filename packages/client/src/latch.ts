import { childOf, isAbort, lightController, untilAborted, whenAborted } from "@drover/base";

/** Something that happens once, and stays so. */
export class Latch {
  readonly #controller = lightController();

  /** Aborts when the latch is set. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get isSet(): boolean {
    return this.signal.aborted;
  }

  set(): void {
    // Without a reason, each abort would make an exception with a stack trace.
    this.#controller.abort(this);
  }

  async wait(signal: AbortSignal): Promise<void> {
    if (!this.isSet) await this.interrupts(signal, untilAborted);
    signal.throwIfAborted();
  }

  /** Runs `work` with a signal that the latch aborts too. Gives undefined if the latch cut it short. */
  async interrupts<T>(
    parent: AbortSignal,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    if (this.isSet) return undefined;
    const { controller, release } = childOf(parent);
    const stopWaiting = whenAborted(this.signal, () => controller.abort());
    try {
      return await work(controller.signal);
    } catch (error) {
      if (parent.aborted || !isAbort(error, controller.signal)) throw error;
      return undefined;
    } finally {
      stopWaiting();
      release();
    }
  }
}

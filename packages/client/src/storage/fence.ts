import { DroverError } from "@drover/base";

const MOST_REMEMBERED = 4096;

/** Turns away an errand that has been overtaken, as one from a leader that was paused, or cut off, can be. */
export class Fence {
  /** Until a session has begun, nothing passes. */
  #floor = Infinity;
  readonly #latest = new Map<string, number>();

  /** A session's first list is at least as new as any errand before it, even one to an earlier agent. */
  startAt(index: number): void {
    this.#floor = index;
    this.#latest.clear();
  }

  pass(subject: string, asOf: number): void {
    if (asOf < (this.#latest.get(subject) ?? this.#floor))
      throw new DroverError("unavailable", "The node has heard from the servers since this was sent.");
    this.#latest.set(subject, asOf);
    if (this.#latest.size > MOST_REMEMBERED) this.startAt(Math.max(...this.#latest.values()));
  }
}

// How long a template lets its data settle before it is rendered again.
import { minutes, seconds, toMillis } from "@drover/base";
import type { Wait } from "@drover/model";
import type { TemplateSettings } from "./settings.js";

const USUAL = { Min: seconds(5), Max: minutes(4) };
/** For a `wait` that gives only its minimum. */
const MAX_PER_MIN = 4;

export class Quiet {
  /** By the monotonic clock. Infinity while nothing has changed. */
  dueMs = Infinity;
  readonly #minMs: number;
  readonly #maxMs: number;
  #latestMs = Infinity;

  constructor(own: Wait | null, { wait, waitBounds: bounds }: TemplateSettings) {
    const { Min, Max } = own ?? wait ?? USUAL;
    const min = Min ?? wait?.Min ?? USUAL.Min;
    const [least, most] = [
      toMillis(bounds?.Min ?? seconds(0)),
      bounds?.Max ? toMillis(bounds.Max) : Infinity,
    ];
    const bounded = (ms: number): number => Math.min(Math.max(ms, least), most);
    this.#minMs = bounded(toMillis(min));
    this.#maxMs = bounded(Max ? toMillis(Max) : MAX_PER_MIN * toMillis(min));
  }

  get isHastened(): boolean {
    return this.dueMs === -Infinity;
  }

  disturb(nowMs: number): void {
    this.#latestMs = Math.min(this.#latestMs, nowMs + this.#maxMs);
    this.dueMs = Math.min(nowMs + this.#minMs, this.#latestMs);
  }

  /** Makes it due at once, whatever else changes. */
  hasten(): void {
    this.dueMs = this.#latestMs = -Infinity;
  }

  reset(): void {
    this.dueMs = this.#latestMs = Infinity;
  }
}

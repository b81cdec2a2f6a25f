// The cores that are left for tasks that have none to themselves.
import { Notifier } from "@drover/base";

export class SharedCores {
  readonly #all: readonly number[];
  readonly #kept: readonly number[];
  readonly #claims = new Map<string, readonly number[]>();
  readonly #changed = new Notifier();
  #current: readonly number[];

  /** `kept` are those that the machine keeps for itself. */
  constructor(all: readonly number[], kept: readonly number[]) {
    this.#all = all;
    this.#kept = kept;
    this.#current = this.#left();
  }

  /** Empty for any core. A new list each time that it changes. */
  get current(): readonly number[] {
    return this.#current;
  }

  /** With no cores, it gives up the allocation's claim. */
  claim(allocationId: string, cores: readonly number[]): void {
    if (cores.length > 0) this.#claims.set(allocationId, cores);
    else if (!this.#claims.delete(allocationId)) return;
    this.#current = this.#left();
    this.#changed.notify();
  }

  changedFrom(known: readonly number[] | undefined, signal: AbortSignal): Promise<void> {
    return this.#changed.until(() => this.#current !== known, signal);
  }

  #left(): number[] {
    const taken = new Set([...this.#kept, ...[...this.#claims.values()].flat()]);
    return taken.size === 0 ? [] : this.#all.filter((core) => !taken.has(core));
  }
}

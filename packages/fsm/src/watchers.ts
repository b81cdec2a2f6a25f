import type { Cancel } from "@drover/base";
import type { Change, Row, Table } from "./tables/table.js";

/** Wakes each blocked query when something that it read has changed, and no other query. */
export class Watchers {
  readonly #byTopic = new Map<string, Set<() => void>>();
  /** By table, so that changes to one that nobody watches cost nothing. */
  readonly #topicCounts = new Map<string, number>();

  /** Calls back at most once. */
  add(topics: ReadonlySet<string>, onChange: () => void): Cancel {
    const cancel = (): void => {
      for (const topic of topics) this.#remove(topic, wake);
    };
    const wake = (): void => {
      cancel();
      onChange();
    };
    for (const topic of topics) {
      if (this.#byTopic.get(topic)?.add(wake)) continue;
      this.#byTopic.set(topic, new Set([wake]));
      this.#count(topic, 1);
    }
    return cancel;
  }

  notify(table: Table<Row, string>, changes: readonly Change<Row>[]): void {
    if (changes.length === 0) return;
    this.#wake(table.name);
    for (const { before, after } of changes) {
      if (!this.#topicCounts.get(table.name)) return;
      if (before) for (const topic of table.topicsOf(before)) this.#wake(topic);
      if (after) for (const topic of table.topicsOf(after)) this.#wake(topic);
    }
  }

  notifyAll(): void {
    for (const topic of this.#byTopic.keys()) this.#wake(topic);
  }

  #wake(topic: string): void {
    for (const wake of this.#byTopic.get(topic) ?? []) wake();
  }

  #remove(topic: string, wake: () => void): void {
    const waiting = this.#byTopic.get(topic);
    if (!waiting?.delete(wake) || waiting.size > 0) return;
    this.#byTopic.delete(topic);
    this.#count(topic, -1);
  }

  #count(topic: string, step: number): void {
    const [table = ""] = topic.split("/", 1);
    this.#topicCounts.set(table, (this.#topicCounts.get(table) ?? 0) + step);
  }
}

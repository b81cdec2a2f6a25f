// The folder of one allocation, from its end until it is collected.
import { type Cancel, DroverError, quote } from "@drover/base";
import type { Collection } from "../store/records.js";
import type { AllocationContext } from "./context.js";

export class Remains {
  collection: Collection | undefined;
  /** Another node has had its files. */
  wasSent = false;
  readonly #owner: AllocationContext;
  readonly #changed: () => void;
  #senders = 0;
  #removal: Promise<void> | undefined;

  constructor(owner: AllocationContext, collection: Collection | undefined, changed: () => void) {
    this.#owner = owner;
    this.collection = collection;
    this.#changed = changed;
  }

  get isBeingSent(): boolean {
    return this.#senders > 0;
  }

  /** Resolves once nothing is being deleted. */
  async settled(): Promise<void> {
    await this.#removal?.catch(() => {});
  }

  requireKept(): void {
    if (!this.collection) return;
    throw new DroverError(
      "not-found",
      `The logs and files of allocation ${quote(this.#owner.assignment.ID)} were garbage collected, because ${this.collection.reason}.`,
    );
  }

  /** Keeps the folder from being collected, until that is cancelled. */
  holdForSending(): Cancel {
    this.#senders++;
    return () => {
      this.#senders--;
    };
  }

  /** Only once the allocation has ended. Safe to repeat, and the first reason stands. */
  async collect(reason: string): Promise<void> {
    if (this.collection?.isDone) return;
    await (this.#removal ??= this.#remove(this.collection?.reason ?? reason).finally(
      () => (this.#removal = undefined),
    ));
  }

  async #remove(reason: string): Promise<void> {
    const { node, folder } = this.#owner;
    this.#record({ reason, isDone: false });
    // A full disk may refuse the record, and is the very reason to go on. Drivers keep an outcome until it is stored.
    await node.store.written({ sync: true }).catch(() => {});
    await folder.remove();
    this.#record({ reason, isDone: true });
  }

  #record(collection: Collection): void {
    this.collection = collection;
    this.#changed();
  }
}

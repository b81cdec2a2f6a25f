import type { Indexed, Timed } from "@drover/model";
import type { Transaction } from "../command.js";

/** A row as a command is given it. */
export type Unstamped<R> = Omit<R, keyof Indexed | keyof Timed>;

export function indexes({ index }: Transaction, old?: Indexed): Indexed {
  return { CreateIndex: old?.CreateIndex ?? index, ModifyIndex: index };
}

export function indexesAndTimes(tx: Transaction, old?: Indexed & Timed): Indexed & Timed {
  return { CreatedAt: old?.CreatedAt ?? tx.now, ModifiedAt: tx.now, ...indexes(tx, old) };
}

import type { UnixNanos } from "@drover/base";
import type { Staging } from "../staging.js";
import type { WritableTables } from "../tables/tables.js";

/** All that a command may use. It is the same on every server, and on every replay. */
export interface Transaction extends WritableTables {
  readonly index: number;
  readonly now: UnixNanos;
  /** The cluster's feature level. Any change to what a command produces holds only from a new one on. */
  readonly level: number;
  readonly staging: Staging;
  newId(): string;
  readonly holdLevel: (isHeld: boolean) => void;
}

/** To refuse, it throws a `DroverError` before it has changed anything. Its result is plain data. */
export type Command<Body = never, Result = unknown> = (tx: Transaction, body: Body) => Result;

// What the handlers of writes have in common.
import type { Principal } from "@drover/acl";
import type { InputOf, OperationName, Receipt } from "@drover/api";
import { DroverError } from "@drover/base";
import type { NodeIndex } from "@drover/scheduler";
import type { Housekeeper } from "../housekeeping/housekeeper.js";
import type { Commit, Term } from "../leadership/commit.js";
import type { LevelKeeper } from "../upgrades/level-keeper.js";
import type { Locks } from "../variables/locks.js";
import type { Returned } from "./answering.js";

export interface WritingTerm extends Term {
  readonly nodes: NodeIndex;
  readonly locks: Locks;
  readonly housekeeper: Housekeeper;
  readonly levels: LevelKeeper;
}

/** Its `commit` takes effect once, however often the request is retried; its `signal` is the caller's. */
export interface WriteContext extends WritingTerm {
  readonly principal: Principal;
  /** Whether an earlier attempt has been applied, so that `commit` will only repeat its outcome. */
  readonly isDecided: () => boolean;
  /** Whether its deadline leaves time to consult other programs. If not, throw `ShortOfTime` before doing anything. */
  readonly isPatient: boolean;
  /** The request names its region, which outranks any that its body names. */
  readonly isPlaced: boolean;
  /** The same in every attempt. */
  readonly requestId: string;
  /** For steps around the one that decides the write. Each attempt takes them again. */
  readonly commitAside: Commit;
}

/** Has the write sent again, with patience. */
export class ShortOfTime extends Error {}

export interface Written<T> {
  readonly index: number;
  readonly result: T;
}

export type WriteHandlers<Names extends OperationName<"write"> = OperationName<"write">> = {
  readonly [N in Names]: (context: WriteContext, input: InputOf<N>) => Promise<Written<Returned<N>>>;
};

/** A command's result, with the index of its entry. */
export function indexed<T extends object>({ index, result }: Written<T | null>): Written<T & Receipt> {
  return { index, result: { Index: index, ...result } as T & Receipt };
}

/** A record that is sent to a URL with a name in it must have that name. */
export function namedAs<T extends { readonly Name: string }>(name: string, record: T, noun: string): T {
  if (record.Name === name) return record;
  throw new DroverError("invalid", `${noun} name does not match request path`);
}

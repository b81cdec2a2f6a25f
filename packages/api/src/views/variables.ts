import type { Dictionary, UnixNanos } from "@drover/base";
import type { Indexed, VariableRef } from "@drover/model";

/** A variable in a list: all but its items. */
export interface VariableStub extends VariableRef, Indexed {
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
  /** Durations are text, such as "15s". The ID is "" for all but the holder. */
  readonly Lock?: { readonly ID: string; readonly TTL: string; readonly LockDelay: string };
}

export interface Variable extends VariableStub {
  readonly Items: Dictionary<string>;
}

/** A data key, without the key itself. */
export interface KeyView extends Indexed {
  readonly KeyID: string;
  readonly Algorithm: string;
  readonly State: "prepublished" | "active" | "rekeying" | "inactive";
  readonly CreateTime: UnixNanos;
  /** When a prepublished key is, or was, to become active. Otherwise 0. */
  readonly PublishTime: UnixNanos;
}

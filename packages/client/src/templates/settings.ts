import type { Duration } from "@drover/base";
import type { Wait } from "@drover/model";

/** The client's `template` block. What is left out takes Nomad's default. */
export interface TemplateSettings {
  readonly deniedFunctions?: readonly string[] | undefined;
  /** Whether `source` and `file` may read anywhere on the node. */
  readonly readsHostFiles?: boolean;
  readonly wait?: Wait | null;
  readonly waitBounds?: Wait | null;
  /** How long a server holds a read while nothing changes. */
  readonly blockingWait?: Duration;
}

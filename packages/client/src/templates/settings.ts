import { type Duration, minutes } from "@drover/base";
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
  /** How often a secret that has no lease is read again. */
  readonly vaultPoll?: Duration;
  /** Whether a task with no Consul token reads with the agent's. */
  readonly lendsConsulToken?: boolean;
}

export function blockingWaitOf({ blockingWait = minutes(5) }: TemplateSettings): Duration {
  return blockingWait;
}

import type { Clock } from "./clock.js";
import type { Logger } from "./logger.js";
import type { Random } from "./random.js";

/** What nearly every long-running part is given in place of globals. */
export interface World {
  readonly clock: Clock;
  readonly random: Random;
  readonly log: Logger;
}

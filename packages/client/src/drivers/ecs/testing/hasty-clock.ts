import { type Clock, systemClock } from "@drover/base";
import { REQUEST_TIMEOUT_MS } from "../../../aws/http.js";

/** Real time, with the pauses between polls cut short. Requests have as long as ever. */
export const hastyClock: Clock = {
  now: () => systemClock.now(),
  monotonicMs: () => systemClock.monotonicMs(),
  soon: (callback) => systemClock.soon(callback),
  after: (delayMs, callback) =>
    systemClock.after(delayMs < REQUEST_TIMEOUT_MS ? delayMs / 200 : delayMs, callback),
};

// What Docker has in its files when it is asked, it sends faithfully. What it sends as it follows them, it does not:
// at a rotation it may send the new file twice, and if it has fallen a file behind it leaves that file out.
import { type Clock, toMillis } from "@drover/base";
import type { Message } from "./messages.js";

/** Less than it takes to fill one of Docker's files. */
const LATE_MS = 100;

/** Make it just before the log is asked for. It tells of a message that is late or out of order. */
export function doubter(clock: Clock): (message: Message) => boolean {
  const askedAtMs = toMillis(clock.now());
  const lastStamps = { stdout: "", stderr: "" };
  let isFollowing = false;
  return ({ stream, stamp }) => {
    const writtenAtMs = Date.parse(stamp);
    isFollowing ||= writtenAtMs >= askedAtMs;
    const isInOrder = stamp > lastStamps[stream];
    lastStamps[stream] = stamp;
    return isFollowing && (!isInOrder || toMillis(clock.now()) - writtenAtMs > LATE_MS);
  };
}

// What Docker has in its files when it is asked, it sends faithfully. What it sends as it follows them, it does not:
// at a rotation it may send the new file twice, and if it has fallen a file behind it leaves that file out.
import { type Clock, toMillis } from "@drover/base";
import type { Message } from "./messages.js";

/** Less than it takes to fill one of Docker's files. */
const LATE_MS = 100;
/** More than the daemon writes in a millisecond, even after a stall. So a shorter gap cannot be a file. */
const FASTEST_BYTES = 50_000;
/** A log that has had less in the last second or two is taken to be quiet, and not to have lost a file. */
const FLOOD_BYTES = 64 << 10;
const ADDED_BYTES = 70;

/** It serves all the readings of one log. */
export class Doubter {
  readonly #clock: Clock;
  readonly #gapMs: number;
  #newest = { stamp: "", atMs: -Infinity };
  /** Of the second that the newest message is in, and of the one before. */
  #bytes = [0, 0];

  /** `fileBytes` is the size at which Docker rotates the log. */
  constructor(clock: Clock, fileBytes: number) {
    this.#clock = clock;
    this.#gapMs = fileBytes / FASTEST_BYTES;
  }

  /** Call it just before the log is asked for. It tells of a message that is late, out of order, or after a gap in a flood. */
  begin(): (message: Message) => boolean {
    const askedAtMs = toMillis(this.#clock.now());
    const lastStamps = { stdout: "", stderr: "" };
    let isFollowing = false;
    return (message) => {
      const { stream, stamp } = message;
      const writtenAtMs = Date.parse(stamp);
      isFollowing ||= writtenAtMs >= askedAtMs;
      const isInOrder = stamp > lastStamps[stream];
      lastStamps[stream] = stamp;
      const followsGap = this.#count(message, writtenAtMs);
      return isFollowing && (!isInOrder || followsGap || toMillis(this.#clock.now()) - writtenAtMs > LATE_MS);
    };
  }

  /** Gives whether it is new, and follows a gap in a flood. A file that is left out makes no message late. */
  #count({ stamp, content }: Message, atMs: number): boolean {
    if (stamp < this.#newest.stamp) return false;
    const [present = 0, past = 0] = this.#bytes;
    const followsGap = atMs - this.#newest.atMs > this.#gapMs && present + past >= FLOOD_BYTES;
    const seconds = Math.floor(atMs / 1000) - Math.floor(this.#newest.atMs / 1000);
    const size = content.length + ADDED_BYTES;
    this.#bytes = seconds === 0 ? [present + size, past] : [size, seconds === 1 ? present : 0];
    this.#newest = { stamp, atMs };
    return followsGap;
  }
}

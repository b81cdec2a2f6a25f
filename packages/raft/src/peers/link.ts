import type { Stream, wire } from "@drover/rpc";
import type { Profile } from "../core/membership.js";

/** Beyond this many messages queued for a peer that is not reading, more are dropped. Raft sends again. */
const MAX_BACKLOG = 256;

export type EnvelopeStream = Stream<wire.RaftEnvelope.$Properties, wire.RaftEnvelope>;

/** One stream to another server, whichever of the two opened it. */
export class Link {
  /** Known once greetings have been exchanged. */
  peer: Profile | undefined;
  /** Counted, not timed, so that a pause of this process is not held against the peer. */
  silentBeats = 0;
  readonly stream: EnvelopeStream;
  readonly close: () => void;
  #backlog = 0;

  constructor(stream: EnvelopeStream, close: () => void) {
    this.stream = stream;
    this.close = close;
  }

  send(envelope: wire.RaftEnvelope.$Properties): void {
    if (this.#backlog >= MAX_BACKLOG || this.stream.send(envelope)) return;
    if (this.#backlog++ === 0) void this.stream.writable().then(() => (this.#backlog = 0));
  }
}

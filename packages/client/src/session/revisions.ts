// Numbers a part of an allocation's reports that has an order of its own. No number is stored: the wall clock carries
// it across a restart of the agent, and if that has gone back, the servers' own number does.
import { type Clock, toMillis } from "@drover/base";
import { isEqual } from "@drover/model";

type Numbered<Content> = Content & { readonly Revision: number };

export class Revisions<Content extends object> {
  readonly #clock: Clock;
  #content: Content | undefined;
  #latest: Numbered<Content> | undefined;
  /** Undefined until this agent has been told. */
  #heard: number | undefined;
  #isOutdated = false;

  /** `blank` goes without saying. */
  constructor(clock: Clock, blank?: Content) {
    this.#clock = clock;
    this.#content = blank;
  }

  /** The same object for as long as there is nothing new to say. Undefined if there never was. */
  numbered(content: Content): Numbered<Content> | undefined {
    if (!this.#isOutdated && isEqual(content, this.#content)) return this.#latest;
    this.#isOutdated = false;
    this.#content = content;
    const highest = Math.max(this.#latest?.Revision ?? 0, this.#heard ?? 0);
    const Revision = Math.max(highest + 1, Math.floor(toMillis(this.#clock.now())));
    return (this.#latest = { Revision, ...content });
  }

  /** Which one the servers have, or 0 for none. */
  hear(revision: number): void {
    // An earlier agent can have used our number for something else.
    const mayBeAnothers = this.#heard === undefined && revision > 0;
    this.#isOutdated ||= mayBeAnothers || revision !== (this.#latest?.Revision ?? 0);
    this.#heard = revision;
  }
}

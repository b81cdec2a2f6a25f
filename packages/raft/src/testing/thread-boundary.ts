import { Queue, type World } from "@drover/base";
import type { Port, Post } from "../thread/channel.js";

/** One direction between two simulated threads: a queue with a delay. */
export class Lane {
  readonly #world: World;
  readonly #posts = new Queue<Post>();
  #receive: ((post: Post) => void) | undefined;
  #paused = false;
  #scheduled = false;
  #drained: (() => void) | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  /** The port of the thread that sends on this lane and receives on `back`. */
  port(back: Lane): Port {
    return {
      postMessage: (post) => {
        this.#posts.push(post);
        this.#schedule();
      },
      on: (_event, receive) => {
        back.#receive = receive;
        back.#schedule();
      },
    };
  }

  /** While paused, the receiving thread is busy with something else. */
  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.#schedule();
  }

  /** Resolves once all that was posted has arrived. */
  async drained(): Promise<void> {
    if (this.#posts.size > 0) await new Promise<void>((resolve) => (this.#drained = resolve));
  }

  #schedule(): void {
    const receive = this.#receive;
    if (this.#scheduled || this.#paused || !receive || this.#posts.size === 0) return;
    this.#scheduled = true;
    this.#world.clock.after(0.2 * this.#world.random.float(), () => {
      this.#scheduled = false;
      const post = this.#paused ? undefined : this.#posts.shift();
      if (post) receive(post);
      if (this.#posts.size === 0) this.#drained?.();
      this.#schedule();
    });
  }
}

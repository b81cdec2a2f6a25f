import type { Scene } from "../scene.js";

/** One kind of user. It tells the scene's referee of any promise that it sees broken. */
export type Workload = (scene: Scene) => {
  /** The mean time between its acts. One does not wait for the last. */
  readonly everyMs: number;
  act(this: void): Promise<unknown>;
  /** Takes the place of `act` once the faults have ended, for what only a user can bring to an end. */
  windDown?(this: void): Promise<unknown>;
  /** Whether that has come to its end. */
  isDone?(this: void): boolean;
  /** Its last checks, on a cluster that has settled. */
  review?(this: void): Promise<void>;
};

import type { Clock, Random } from "@drover/base";
import type { Answer, Query } from "./data/queries.js";

type Awaitable<T> = T | Promise<T>;

/** All that a template can learn of the world or do to it. Whatever one of these throws fails the template. */
export interface Surroundings {
  readonly clock: Clock;
  readonly random: Random;
  /** The job's. */
  readonly namespace: string;
  readonly region: string;
  readonly errorOnMissingKey: boolean;
  /** Functions that fail when they are called. A `*` in a name stands for any text. */
  readonly denylist: readonly string[];

  env(name: string): string | undefined;
  /** The `Answer` of the query's kind, or `undefined` if that has not come yet. */
  lookUp(query: Query): Answer | undefined;
  /** Refuses, without reading it all, a file of more than `mostBytes`. */
  file(path: string, mostBytes: number): Awaitable<Uint8Array>;
  writeToFile(write: FileWrite): Awaitable<void>;
  /** Runs a program, and gives its output. */
  plugin(command: string, args: readonly string[]): Awaitable<Uint8Array>;
  /** Runs an address template, which has its braces already. */
  sockaddr(template: string): Awaitable<string>;
}

export interface FileWrite {
  readonly path: string;
  /** A name or an ID, or empty for the agent's own. */
  readonly user: string;
  readonly group: string;
  readonly mode: number;
  readonly append: boolean;
  readonly content: Uint8Array;
}

// All that one template reads: the answers to its queries, files and variables. It watches what the last pass used.
import { childOf, DroverError, isAbort, quote, type Scope } from "@drover/base";
import type { Query, Secret, Variable } from "@drover/template";
import { ChangeFlag } from "../files/changes.js";
import { redacted, secretsIn } from "./conceal.js";
import { digestOf } from "./digest.js";
import { contentOf, type Place } from "./places.js";
import type { Feed } from "./sources.js";
import type { News, Reading, Watcher } from "./watches.js";

/** Of queries and files together. */
const MOST_WATCHES = 1024;

export interface InputsParts {
  readonly scope: Scope;
  readonly feedOf: (query: Query) => Feed;
  readonly reader: Omit<Watcher, "hear">;
  /** `isFirst` says that an answer has come where there was none. */
  readonly onChange: (isFirst: boolean) => void;
}

export interface Lack {
  /** In Nomad's words. */
  readonly what: string;
  readonly denial?: string | undefined;
  readonly obstacle?: string | undefined;
}

interface Watched {
  readonly end: () => void;
  /** Of a query. */
  news?: News;
  /** Of a query: the values of variables and secrets that it may have been made from. */
  secrets?: readonly string[];
  /** Of a file. Empty while there is none. */
  stamp?: string;
}

export class Inputs {
  readonly #parts: InputsParts;
  readonly #watched = new Map<string, Watched>();
  /** Each with its digest, in the present pass. */
  #used = new Map<string, string>();
  #variables = new Map<string, string | undefined>();
  /** The variables and secrets that the pass has read so far. */
  #items: unknown[] = [];
  #index = 0;
  #unanswered = 0;

  constructor(parts: InputsParts) {
    this.#parts = parts;
  }

  /** Whether a query has yet to be answered at all. */
  get isLoading(): boolean {
    return this.#unanswered > 0;
  }

  /** Of the pass's newest data. */
  get index(): number {
    return this.#index;
  }

  /** Of all that the pass read. */
  get digest(): string {
    return digestOf(JSON.stringify([[...this.#used.values()], [...this.#variables]]));
  }

  beginPass(source: string | Uint8Array): void {
    this.#used = new Map([["", digestOf(source)]]);
    this.#variables = new Map();
    this.#items = [];
    this.#index = 0;
  }

  /** Not while answers are on their way: without them, a pass does not come to all its queries. */
  dropUnused(): void {
    for (const [key, { end }] of this.#watched) if (!this.#used.has(key)) end();
  }

  dropAll(): void {
    for (const { end } of this.#watched.values()) end();
  }

  variable(name: string, environment: ReadonlyMap<string, string>): string | undefined {
    const value = environment.get(name);
    // Those that are unset are left out, so that a loop over made-up names keeps nothing.
    if (value !== undefined) this.#variables.set(name, value);
    return value;
  }

  agreesWith(environment: ReadonlyMap<string, string>): boolean {
    return [...this.#variables].every(([name, value]) => environment.get(name) === value);
  }

  answerTo(query: Query): Reading["answer"] | undefined {
    const { news } = this.#watched.get(query.key) ?? this.#subscribe(query);
    if (news && "refusal" in news) throw new DroverError("invalid", news.refusal);
    if (!news || !("answer" in news)) return void this.#used.set(query.key, "");
    this.#used.set(query.key, news.digest);
    this.#index = Math.max(this.#index, news.index);
    if (query.kind === "nomad.var" && news.answer) this.#items.push((news.answer as Variable).Items);
    if (query.kind === "vault.read" || query.kind === "vault.write")
      this.#items.push((news.answer as Secret).data);
    return news.answer;
  }

  lackOf({ key, description }: Query): Lack {
    const { news, secrets = [] } = this.#watched.get(key) ?? {};
    const denial = news && "denial" in news ? redacted(news.denial, secrets) : undefined;
    const obstacle = news && "obstacle" in news ? redacted(news.obstacle, secrets) : undefined;
    return { what: redacted(description, secrets), denial, obstacle };
  }

  lackOfFile(path: string): Lack {
    return { what: `file(${redacted(path, this.#secretsIn(path))})` };
  }

  /** Undefined if there is no such file. It is watched all the same. */
  async contentOf(place: Place, mostBytes: number): Promise<Uint8Array | undefined> {
    const key = `file ${quote(place.id)}`;
    const watched = this.#watched.get(key) ?? this.#watchFile(key, place);
    const content = await contentOf(place, mostBytes);
    watched.stamp = content?.stamp ?? "";
    if (content) this.#used.set(key, digestOf(content.data));
    return content?.data;
  }

  #subscribe(query: Query): Watched {
    const { feedOf, reader, onChange } = this.#parts;
    const feed = feedOf(query);
    const watched = this.#watch(query.key, (signal) => {
      const hear = (news: News): void => {
        const before = watched.news;
        if (signal.aborted) return;
        watched.news = news;
        if (!before) this.#unanswered--;
        if (!before || gistOf(before) !== gistOf(news)) onChange(!before);
      };
      return feed({ hear, ...reader }, signal);
    });
    watched.secrets = this.#secretsIn(query.description);
    this.#unanswered++;
    return watched;
  }

  #secretsIn(name: string): string[] {
    return this.#items.flatMap((items) => secretsIn(name, textsIn(items)));
  }

  #watchFile(key: string, place: Place): Watched {
    const watched = this.#watch(key, async (signal) => {
      const flag = new ChangeFlag();
      const cancel = place.watch(flag.raise);
      try {
        for (;;) {
          await flag.wait(signal);
          const { stamp } = await place.read(0).catch(() => ({ stamp: "" }));
          if (stamp === watched.stamp) continue;
          watched.stamp = stamp;
          this.#parts.onChange(false);
        }
      } finally {
        cancel();
      }
    });
    watched.stamp = "";
    return watched;
  }

  #watch(key: string, follow: (signal: AbortSignal) => Promise<void>): Watched {
    if (this.#watched.size === MOST_WATCHES)
      throw new DroverError("invalid", `a template can watch at most ${MOST_WATCHES} things`);
    const { scope } = this.#parts;
    const { controller, release } = childOf(scope.signal);
    const watched: Watched = {
      end: () => {
        if (!watched.news && watched.stamp === undefined) this.#unanswered--;
        this.#watched.delete(key);
        controller.abort();
        release();
      },
    };
    this.#watched.set(key, watched);
    scope.spawn("watch", () =>
      follow(controller.signal).catch((error: unknown) => {
        if (!isAbort(error, controller.signal)) throw error;
      }),
    );
    return watched;
  }
}

function gistOf(news: News): string {
  return "digest" in news ? news.digest : JSON.stringify(news);
}

function textsIn(json: unknown): string[] {
  if (typeof json === "string") return [json];
  return typeof json === "object" && json ? Object.values(json).flatMap(textsIn) : [];
}

// The leader's bulk chores. Each takes many entries, so none is tied to a request, and all are safe to repeat.
import { minutes, nanos, sleep, toMillis, unixNanos, withScope } from "@drover/base";
import {
  Garbage,
  GARBAGE_KINDS,
  type GarbageKind,
  type JobHead,
  NO_RETENTION,
  type ReadonlyTable,
  type Retention,
  type Row,
  type Tables,
} from "@drover/fsm";
import type { Evaluation } from "@drover/model";
import type { Term } from "../leadership/commit.js";
import { collectTokens } from "./expired-tokens.js";
import { rowsOfJob, type Sweep, sweep } from "./sweep.js";

/** For all but jobs, which have a setting. */
const INTERVAL = minutes(5);

const DEPENDANTS: Partial<Record<GarbageKind, (tables: Tables, key: string) => number>> = {
  nodes: (tables, id) => (tables.nodes.get(id)?.Status === "down" ? tables.allocations.count("node", id) : 0),
  jobs(tables, key) {
    const head = tables.jobs.get(key);
    return head?.Status === "dead" ? rowsOfJob(tables, head) : 0;
  },
};

export class Housekeeper {
  readonly #term: Term;
  /** By name: the run that has been asked for and has yet to begin. */
  readonly #waiting = new Map<string, Promise<void>>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(term: Term) {
    this.#term = term;
  }

  run(): Promise<void> {
    const { clock, options, signal } = this.#term;
    const { jobInterval, retention } = options.garbage;
    const repeat = async (intervalMs: number, name: string, chore: () => Promise<void>): Promise<void> => {
      for (;;) {
        await sleep(clock, intervalMs, signal);
        await this.#inTurn(name, chore);
      }
    };
    const every = (intervalMs: number, kinds: readonly GarbageKind[]): Promise<void> =>
      repeat(intervalMs, kinds.join(), () => this.#collect(kinds, retention));
    return withScope(signal, (scope) => {
      scope.spawn("jobs", () => every(toMillis(jobInterval), GARBAGE_KINDS));
      const { acl } = options;
      if (acl)
        scope.spawn("tokens", () =>
          repeat(toMillis(INTERVAL), "tokens", () => collectTokens(this.#term, acl.gcThreshold)),
        );
      if (jobInterval > INTERVAL)
        scope.spawn("the rest", () =>
          every(
            toMillis(INTERVAL),
            GARBAGE_KINDS.filter((kind) => kind !== "jobs"),
          ),
        );
    });
  }

  collectAll(): Promise<void> {
    return this.#inTurn("forced", async () => {
      await this.#collect(GARBAGE_KINDS, NO_RETENTION);
      if (this.#term.options.acl) await collectTokens(this.#term, nanos(0));
    });
  }

  recountSummaries(): Promise<void> {
    return this.#inTurn("summaries", () =>
      sweep<JobHead>(this.#term, {
        table: ({ jobs }) => jobs,
        choose: () => () => true,
        dependants: rowsOfJob,
        act: (Keys) => this.#term.commit("summaries.recount", { Keys }),
      }),
    );
  }

  /** Gives how many there were. */
  async deleteEvaluations(choose: Sweep<Evaluation>["choose"]): Promise<number> {
    let count = 0;
    const act = async (IDs: string[]): Promise<void> => {
      count += (await this.#term.commit("evaluation.delete", { IDs, MustExist: false })).result.Count;
    };
    await sweep(this.#term, { table: ({ evaluations }) => evaluations, choose, act });
    return count;
  }

  async #collect(kinds: readonly GarbageKind[], Retention: Retention): Promise<void> {
    const { state, clock, commit } = this.#term;
    for (const Kind of kinds) {
      const table = (tables: Tables): ReadonlyTable<Row> => tables[Kind] as unknown as ReadonlyTable<Row>;
      await sweep(this.#term, {
        table,
        choose(tables) {
          const garbage = new Garbage(tables, Retention, unixNanos(Math.max(state.time, clock.now())));
          return (_row, key) => garbage.includes(Kind, key);
        },
        dependants: (tables, row) => DEPENDANTS[Kind]?.(tables, table(tables).shape.keyOf(row)) ?? 0,
        act: (Keys) => commit("garbage.collect", { Kind, Keys, Retention }),
      });
    }
  }

  /** One chore runs at a time, and those who ask for the same one meanwhile share its next run. */
  #inTurn(name: string, chore: () => Promise<void>): Promise<void> {
    const run =
      this.#waiting.get(name) ??
      this.#last.then(() => {
        this.#waiting.delete(name);
        return chore();
      });
    if (!this.#waiting.has(name)) this.#last = run.catch(() => {});
    this.#waiting.set(name, run);
    return run;
  }
}

// Deletes the folders of finished allocations: at intervals, before new ones start, and when asked.
// It goes by the client's records alone, so a folder that none of them names is never touched.
import type { NodeHandlers } from "@drover/api";
import { DroverError, fromTimestamp, groupBy, messageOf, Notifier, quote, toMillis } from "@drover/base";
import { isSticky } from "@drover/model";
import type { AllocationRunner } from "./allocation-runner.js";
import type { NodeContext } from "./context.js";
import { collectable, type GarbageLimits, type Holding, nextCulling, shortageOn } from "./garbage.js";
import { DONE } from "./handlers.js";
import { hasBegun } from "./lifecycle.js";

const ON_REQUEST = "an operator asked for that";
/** Nomad's `gc_parallel_destroys`. More would crowd the store out of the thread pool. */
const MOST_AT_ONCE = 2;

interface Held extends Holding {
  readonly runner: AllocationRunner;
}

export class Collector {
  readonly #node: NodeContext;
  readonly #limits: GarbageLimits;
  readonly #runners: () => readonly AllocationRunner[];
  readonly #wanted = new Notifier();
  readonly #passed = new Notifier();
  #requests = 0;
  #requestsMet = 0;

  constructor(node: NodeContext, limits: GarbageLimits, runners: () => readonly AllocationRunner[]) {
    this.#node = node;
    this.#limits = limits;
    this.#runners = runners;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#node.world;
    await this.#finishEarlier(signal);
    for (;;) {
      if (this.#requestsMet === this.#requests)
        await this.#wanted.nextWithin(clock, toMillis(this.#limits.interval), signal);
      const requests = this.#requests;
      if (requests === this.#requestsMet) await this.#finishEarlier(signal);
      await this.#keepToLimits(signal).catch((err: unknown) => {
        signal.throwIfAborted();
        log.warn({ err }, "cannot collect garbage");
      });
      this.#requestsMet = requests;
      this.#passed.notify();
    }
  }

  /** Before allocations start. They wait for it only if the disk is short of room. */
  async makeRoom(signal: AbortSignal): Promise<void> {
    if (!this.#runners().some(({ ended, remains }) => ended.isSet && !remains.collection)) return;
    const request = ++this.#requests;
    this.#wanted.notify();
    const disk = await this.#node.host.disk.usage().catch(() => undefined);
    if (disk && shortageOn(disk, this.#limits))
      await this.#passed.until(() => this.#requestsMet >= request, signal);
  }

  handlers(allocation: (id: string) => AllocationRunner): NodeHandlers<"allocations.gc" | "nodes.gc"> {
    const collect = (runners: readonly AllocationRunner[], signal: AbortSignal): Promise<void> =>
      this.#collectOnRequest(runners, signal);
    const all = (): readonly AllocationRunner[] => this.#runners();
    const isFree = (runner: AllocationRunner): boolean => this.#isFree(runner);
    return {
      async *"allocations.gc"({ id }, signal) {
        const runner = allocation(id);
        if (!isFree(runner)) {
          const why = runner.ended.isSet
            ? "its files are on their way to its successor"
            : "it has not finished";
          throw new DroverError("conflict", `Allocation ${quote(id)} is not eligible for GC: ${why}.`);
        }
        await collect([runner], signal);
        yield DONE;
      },
      async *"nodes.gc"(_params, signal) {
        await collect(all(), signal);
        yield DONE;
      },
    };
  }

  async #keepToLimits(signal: AbortSignal): Promise<void> {
    while (collectable(this.#holdings()).length > 0) {
      const disk = await this.#node.host.disk.usage();
      signal.throwIfAborted();
      const culling = nextCulling(this.#holdings(), disk, this.#limits);
      if (!culling) return;
      const { doomed, reason } = culling;
      const isForRoom = reason === shortageOn(disk, this.#limits);
      for (const { runner } of doomed) {
        const message = `deleting the finished allocation's logs and files, because ${reason}`;
        if (isForRoom)
          runner.log.warn({ path: disk.Mountpoint }, `${message}; all that is on that disk counts`);
        else runner.log.info(message);
      }
      await this.#collect(
        doomed.map(({ runner }) => runner),
        reason,
        signal,
      );
    }
  }

  /** What an earlier agent began, or what could not be deleted. */
  async #finishEarlier(signal: AbortSignal): Promise<void> {
    await this.#collect(
      this.#runners().filter(({ remains }) => remains.collection?.isDone === false),
      ON_REQUEST,
      signal,
    );
  }

  async #collectOnRequest(runners: readonly AllocationRunner[], signal: AbortSignal): Promise<void> {
    const [failure] = await this.#collect(runners, ON_REQUEST, signal);
    if (failure) throw failure;
  }

  /** Passes over those that are not free by their turn. Gives the failures. */
  async #collect(
    runners: readonly AllocationRunner[],
    reason: string,
    signal: AbortSignal,
  ): Promise<DroverError[]> {
    const failures: DroverError[] = [];
    const waiting = runners
      .filter(({ ended, remains }) => ended.isSet && !remains.collection?.isDone)
      .values();
    const collectInTurn = async (): Promise<void> => {
      for (const runner of waiting) {
        if (signal.aborted || !this.#isFree(runner)) continue;
        await runner.remains.collect(reason).catch((err: unknown) => {
          runner.log.warn({ err }, "cannot remove the allocation's folder");
          failures.push(
            new DroverError(
              "internal",
              `Cannot remove the folder of allocation ${quote(runner.assignment.ID)}: ${messageOf(err)}`,
            ),
          );
        });
      }
    };
    await Promise.all(Array.from({ length: MOST_AT_ONCE }, collectInTurn));
    signal.throwIfAborted();
    return failures;
  }

  #isFree(runner: AllocationRunner): boolean {
    const all = this.#runners();
    return (
      runner.ended.isSet &&
      all.includes(runner) &&
      (runner.remains.collection !== undefined || !isNeeded(runner, all.filter(isHeirOf(runner))))
    );
  }

  #holdings(): Held[] {
    const all = this.#runners();
    const heirs = groupBy(
      all.filter(({ group }) => isSticky(group)),
      ({ assignment }) => assignment.PreviousAllocation,
    );
    return all
      .filter(({ remains }) => !remains.collection)
      .map((runner) => {
        const { assignment, group, ended, remains } = runner;
        const own = heirs.get(assignment.ID) ?? [];
        return {
          runner,
          id: assignment.ID,
          finishedAt: ended.isSet ? finishOf(runner) : undefined,
          isNeeded: isNeeded(runner, own),
          mayBeNeeded: isSticky(group) && own.length === 0 && !remains.wasSent,
        };
      });
  }
}

function isHeirOf({ assignment: { ID } }: AllocationRunner): (other: AllocationRunner) => boolean {
  return ({ assignment, group }) => assignment.PreviousAllocation === ID && isSticky(group);
}

function isNeeded({ remains }: AllocationRunner, heirs: readonly AllocationRunner[]): boolean {
  return remains.isBeingSent || heirs.some(({ ended, tasks }) => !ended.isSet && !tasks.some(hasBegun));
}

function finishOf({ tasks }: AllocationRunner): number {
  return Math.max(
    0,
    ...tasks.map(({ record: { state } }) => (state.FinishedAt ? fromTimestamp(state.FinishedAt) : 0)),
  );
}

// Takes a job's allocations through their restart, batch by batch, asking the operator where told to.
import {
  counted,
  type Duration,
  explain,
  formatDuration,
  quote,
  sleep,
  systemClock,
  toMillis,
} from "@drover/base";
import type { Session } from "../cluster/cluster-command.js";
import { heading, step } from "../scheduling/monitor.js";
import { shortId } from "../terminal/format.js";
import { bold } from "../terminal/text.js";
import { type BatchSize, inBatches, ordinal, waitIn } from "./batches.js";
import { type Manner, replace, restartInPlace } from "./one.js";
import { type Choice, isRestartable, type Target } from "./targets.js";

export interface Settings extends Choice, Manner {
  readonly "batch-size": BatchSize;
  readonly "batch-wait": Duration | "ask";
  readonly "on-error": "ask" | "fail" | undefined;
  readonly yes: boolean;
}

export class RollingRestart {
  readonly #session: Session;
  readonly #settings: Settings;
  readonly #errors: string[] = [];
  #wait: Duration | "ask";

  constructor(session: Session, settings: Settings) {
    this.#session = session;
    this.#settings = settings;
    this.#wait = settings["batch-wait"];
  }

  /** Gives the exit code. */
  async run(targets: readonly Target[]): Promise<number> {
    const { terminal } = this.#session;
    this.#announce(`Restarting ${counted(targets.length, "allocation")}`);
    const isWhole = await this.#roll(inBatches(targets, this.#settings["batch-size"]));
    const errors = this.#errors;
    if (errors.length > 0) {
      this.#announce("Job restart finished with errors");
      terminal.complain(
        [`${counted(errors.length, "error")} occurred while restarting job:`, ...errors].join("\n"),
      );
      return 1;
    }
    this.#announce(isWhole ? "Job restart finished" : "Job restart canceled");
    if (isWhole) terminal.print(["", "Job restarted successfully!"]);
    return 0;
  }

  /** Gives false if it stopped early. */
  async #roll(batches: readonly (readonly Target[])[]): Promise<boolean> {
    for (const [i, batch] of batches.entries()) {
      if (batches[0]?.length !== 1)
        this.#announce(`Restarting ${ordinal(i + 1)} batch of ${counted(batch.length, "allocation")}`);
      const errors = (await Promise.all(batch.map((target) => this.#restart(target)))).flat();
      this.#errors.push(...errors);
      if (i === batches.length - 1) break;
      if (errors.length > 0 && !(await this.#goesOnAfter(errors))) return false;
      if (!(await this.#pause())) return false;
    }
    return true;
  }

  /** Gives what went wrong. */
  async #restart({ allocation, tasks }: Target): Promise<string[]> {
    const [session, settings] = [this.#session, this.#settings];
    const name = quote(shortId(allocation.ID, settings));
    try {
      if (!isRestartable(await session.drover.allocations.read({ id: allocation.ID }), settings))
        session.terminal.print(step(`Skipping allocation ${name}, which no longer runs`));
      else if (settings.reschedule) await replace(session, allocation, settings);
      else await restartInPlace(session, allocation, tasks, settings);
      return [];
    } catch (error) {
      return [`* Error restarting allocation ${name}: ${explain(error)}`];
    }
  }

  async #goesOnAfter(errors: readonly string[]): Promise<boolean> {
    const { "on-error": onError, yes } = this.#settings;
    const { terminal } = this.#session;
    if (onError !== "fail") {
      if (yes) return true;
      terminal.complain(errors.join("\n"));
      if (/^y(es)?$/i.test((await terminal.ask("Do you want to proceed with the restart? [y/N]")) ?? ""))
        return true;
    }
    this.#announce("Stopping job restart due to error");
    return false;
  }

  /** Gives false if the operator wants no more. An answer that is a duration holds for all later batches. */
  async #pause(): Promise<boolean> {
    while (this.#wait === "ask") {
      if (this.#settings.yes) return true;
      const answer = await this.#session.terminal.ask("Proceed with the next batch? [Y/n/<wait duration>]");
      if (answer === undefined || /^no?$/i.test(answer)) return false;
      if (/^(y|yes|)$/i.test(answer)) return true;
      this.#wait = waitIn(answer) ?? "ask";
    }
    if (this.#wait === 0) return true;
    this.#announce(`Waiting ${formatDuration(this.#wait)} before restarting the next batch`);
    await sleep(systemClock, toMillis(this.#wait), new AbortController().signal);
    return true;
  }

  #announce(text: string): void {
    this.#session.terminal.print(bold(heading(text)));
  }
}

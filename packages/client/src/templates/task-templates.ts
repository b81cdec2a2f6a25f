// Renders a task's templates before it first runs, and keeps them current until it is dead.
import {
  type Dictionary,
  DroverError,
  explain,
  isAbort,
  Notifier,
  present,
  quote,
  type Scope,
  waitAtMost,
  withScope,
} from "@drover/base";
import type { Template } from "@drover/model";
import { MAX_FILE_BYTES } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import { Latch } from "../latch.js";
import { tell } from "../tasks/events.js";
import type { Supervision } from "../tasks/supervision.js";
import { announceChanges } from "./announce.js";
import { digestOf } from "./digest.js";
import { parseEnvFile } from "./env-file.js";
import * as events from "./events.js";
import { Places } from "./places.js";
import { reviseRecords } from "./records.js";
import type { Workshop } from "./renderer.js";
import { filledIn, TemplateFile } from "./template-file.js";

/** How long servers may take to answer before a task starts without them, or says that it waits. */
const PATIENCE_MS = 3000;
/** Templates that are due within this time of each other are rendered in one round, for one restart. */
const TOGETHER_MS = 100;

export class TaskTemplates {
  /** What its `env` templates set. They are never stored. */
  variables: Dictionary<string> = {};
  readonly #context: TaskContext;
  readonly #workshop: Workshop;
  readonly #places: Places;
  readonly #variablesOf = new Map<number, ReadonlyMap<string, string>>();
  /** That a template may be due. */
  readonly #stirred = new Notifier();
  /** That a round of passes has ended. */
  readonly #progressed = new Notifier();
  #files: readonly TemplateFile[] = [];
  #round: Promise<void> | undefined;
  /** Undefined while nothing is watched. */
  #closed: Latch | undefined;
  #isPreparing = false;
  /** The one that the last run began with. */
  #vaultToken: string | undefined;

  constructor(context: TaskContext, workshop: Workshop) {
    this.#context = context;
    this.#workshop = workshop;
    this.#places = new Places(context, workshop.outside, workshop.settings.readsHostFiles ?? false);
  }

  /** Reads back the variables that an earlier agent rendered. A file that the task has changed is not believed. */
  async recall(): Promise<void> {
    const { task, record } = this.#context;
    for (const [position, { Envvars, DestPath }] of task.Templates.entries()) {
      const text = record.templates?.[position]?.text;
      if (!Envvars || !text) continue;
      const read = async (): Promise<Uint8Array> =>
        (await this.#places.destination(filledIn(this.#context, DestPath)).read(MAX_FILE_BYTES)).data;
      const content = await read().catch(() => undefined);
      if (content && digestOf(content) === text) this.#setVariables(position, parseEnvFile(content));
    }
  }

  /** Resolves once a run can start. If a template fails, the task is stopped. */
  async prepare(signal: AbortSignal): Promise<void> {
    const { task, record, allocation } = this.#context;
    const isFirst = !this.#closed;
    if (isFirst) this.#open();
    else await this.#followToken(signal);
    this.#vaultToken = this.#context.vault?.token;
    const anew = task.RestartPolicy.RenderTemplates && record.state.Restarts > 0;
    for (const [position, file] of this.#files.entries())
      await file.inspect({
        anew,
        isFirst,
        lacksVariables: file.template.Envvars && !this.#variablesOf.has(position),
      });
    let makesDo = false;
    const isReady = (file: TemplateFile): boolean =>
      file.isWritten && (!file.isUnsettled || (file.isLoading && makesDo));
    const cancel = allocation.node.world.clock.after(PATIENCE_MS, () => {
      // A task that has been running goes on with the files that it has, so an outage does not keep it down.
      makesDo = !isFirst;
      if (!this.#files.every(isReady)) this.#explainWait(this.#files);
      this.#progressed.notify();
    });
    this.#isPreparing = true;
    this.#stirred.notify();
    try {
      await this.#progressed.until(() => this.#files.length > 0 && this.#files.every(isReady), signal);
    } finally {
      this.#isPreparing = false;
      cancel();
    }
    reviseRecords(this.#context, (own) => ({ ...own, told: own.text }));
  }

  /** For a task that runs already. */
  resume(): void {
    if (this.#closed) return;
    this.#vaultToken = this.#context.vault?.token;
    this.#open();
    for (const file of this.#files) file.hasten();
    this.#stirred.notify();
  }

  /** Lets the rolling templates that have a change waiting write it. */
  takeTurn(): void {
    if (!this.#context.record.templates?.some(({ next }) => next)) return;
    for (const file of this.#files) if (file.record.next) file.hasten();
    reviseRecords(this.#context, (own) => (own.next ? { ...own, hasTurn: true } : own));
    this.#stirred.notify();
  }

  /** For as long as a run lasts. */
  announce(supervision: Supervision, signal: AbortSignal): Promise<void> {
    return announceChanges(supervision, async () => this.#round, signal);
  }

  close(): void {
    this.#closed?.set();
    this.#closed = undefined;
    this.#files = [];
    this.#variablesOf.clear();
    this.variables = {};
  }

  /** A run with a new Vault token starts on that token's leases, since the old ones end with the old token. */
  async #followToken(signal: AbortSignal): Promise<void> {
    const { vault, allocation } = this.#context;
    if (!vault || vault.token === this.#vaultToken) return;
    const limit = { clock: allocation.node.world.clock, signal, timeoutMs: PATIENCE_MS };
    await waitAtMost(limit, (inTime) => vault.until(() => vault.haveReadersCaughtUp, inTime));
    for (const file of this.#files) file.hasten();
  }

  /** `#files` is filled before this returns, unless the task fails for it. */
  #open(): void {
    const closed = (this.#closed = new Latch());
    const keep = (signal: AbortSignal): Promise<void> =>
      withScope(signal, (scope) => {
        this.#files = this.#context.task.Templates.map((template, i) => this.#fileOf(template, i, scope));
        return this.#keepCurrent(scope.signal);
      });
    present(this.#context.allocation.scope, "tasks run in a scope").spawn("templates", async (signal) => {
      await closed.interrupts(signal, keep).catch((error: unknown) => {
        if (isAbort(error, signal)) throw error;
        this.#context.stop(events.failed(explain(error)));
      });
    });
  }

  #fileOf(template: Template, position: number, scope: Scope): TemplateFile {
    const { driver } = this.#context;
    if (template.ChangeMode === "signal" && !driver.capabilities.signals)
      throw new DroverError(
        "invalid",
        `change_mode is "signal", but the driver ${quote(driver.name)} cannot send one`,
      );
    return new TemplateFile({
      workshop: this.#workshop,
      context: this.#context,
      places: this.#places,
      template,
      position,
      scope,
      isSibling: (id) => this.#files.some(({ destination }, i) => i !== position && destination.id === id),
      onDue: () => this.#stirred.notify(),
      onVariables: (variables) => this.#setVariables(position, variables),
    });
  }

  async #keepCurrent(signal: AbortSignal): Promise<void> {
    const { clock } = this.#context.allocation.node.world;
    await this.#stirred.next(signal);
    for (;;) {
      const able = this.#files.filter(({ isLoading }) => !isLoading);
      const nowMs = clock.monotonicMs();
      const waitMs = able.reduce((soonest, { quiet }) => Math.min(soonest, quiet.dueMs - nowMs), Infinity);
      if (waitMs === Infinity) await this.#stirred.next(signal);
      else if (waitMs > 0) await this.#stirred.nextWithin(clock, Math.ceil(waitMs), signal);
      else {
        const due = able.filter(({ quiet }) => quiet.dueMs <= nowMs + TOGETHER_MS);
        await (this.#round = this.#refresh(due, signal));
        this.#progressed.notify();
      }
    }
  }

  async #refresh(due: readonly TemplateFile[], signal: AbortSignal): Promise<void> {
    const { allocation } = this.#context;
    for (const file of due) {
      try {
        await file.refresh(signal);
      } catch (error) {
        if (isAbort(error, signal)) throw error;
        const problem = `${quote(file.template.DestPath)}: ${explain(error)}`;
        // One bad value must not end all the allocations of a rolling template, nor spoil an orderly end.
        const isSpared = file.template.Rolling || (allocation.stopping.isSet && !this.#isPreparing);
        if (!isSpared || !file.isWritten) throw new DroverError("invalid", problem);
        tell(this.#context, events.spared(problem));
      }
    }
    const answered = this.#files.filter(({ isUnsettled, isLoading }) => !isUnsettled && !isLoading);
    if (due.some((file) => file.lacks.length > 0 && answered.includes(file))) this.#explainWait(answered);
  }

  #explainWait(files: readonly TemplateFile[]): void {
    const { stopping } = this.#context.allocation;
    const lacks = files.flatMap((file) => file.lacks);
    if (lacks.length === 0) return;
    const happening = events.missing(lacks);
    // An allocation that was lost has no rights left, and its poststop task would keep it from ever ending.
    if (this.#isPreparing && stopping.isSet && lacks.some(({ denial }) => denial))
      this.#context.stop(events.failed(happening.DisplayMessage));
    else tell(this.#context, happening);
  }

  #setVariables(position: number, variables: ReadonlyMap<string, string>): void {
    this.#variablesOf.set(position, variables);
    const inOrder = [...this.#variablesOf].sort(([a], [b]) => a - b);
    this.variables = Object.fromEntries(inOrder.flatMap(([, own]) => [...own]));
  }
}

// The way into all that renders templates. It is loaded when a node first has a task with one.
import { type Dictionary, Notifier } from "@drover/base";
import type { NodeContext, TaskContext } from "../allocations/context.js";
import type { Outside } from "./outside.js";
import type { Workshop } from "./renderer.js";
import { readSecrets } from "./secrets.js";
import { blockingWaitOf, type TemplateSettings } from "./settings.js";
import { SharedFeeds } from "./shared-feeds.js";
import { TaskTemplates } from "./task-templates.js";
import { Watches } from "./watches.js";

/** Each may take all the memory that the engine allows it. */
const MOST_PASSES_AT_ONCE = 2;

export class Templating implements Workshop {
  readonly settings: TemplateSettings;
  readonly outside: Outside;
  readonly watches: Watches;
  readonly feeds = new SharedFeeds();
  readonly #waiting = new Set<Notifier>();
  #passes = 0;

  constructor(node: NodeContext, settings: TemplateSettings, outside: Outside) {
    this.settings = settings;
    this.outside = outside;
    this.watches = new Watches(node, blockingWaitOf(settings));
  }

  templatesOf(context: TaskContext): TaskTemplates {
    return new TaskTemplates(context, this);
  }

  secretsOf(context: TaskContext, signal: AbortSignal): Promise<Dictionary<string>> {
    return readSecrets({ context, workshop: this }, signal);
  }

  /** In order of arrival. */
  async admit<T>(pass: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const own = new Notifier();
    const first = (): Notifier | undefined => this.#waiting.values().next().value;
    this.#waiting.add(own);
    try {
      await own.until(() => first() === own && this.#passes < MOST_PASSES_AT_ONCE, signal);
      this.#passes++;
    } finally {
      this.#waiting.delete(own);
      first()?.notify();
    }
    try {
      return await pass();
    } finally {
      this.#passes--;
      first()?.notify();
    }
  }
}

// Turns one template of one task into text, with whatever data has come so far.
import { DroverError, quote, type Scope } from "@drover/base";
import type { Template } from "@drover/model";
import { MAX_FILE_BYTES, parseTemplate, render, type Surroundings } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import { environmentOf } from "../tasks/run-spec.js";
import { Inputs, type Lack } from "./inputs.js";
import type { Outside } from "./outside.js";
import type { Places } from "./places.js";
import type { TemplateSettings } from "./settings.js";
import type { SharedFeeds } from "./shared-feeds.js";
import { feedOf } from "./sources.js";
import type { Watcher, Watches } from "./watches.js";

const USUALLY_DENIED = ["plugin", "writeToFile"];

/** What the templates of a node share. */
export interface Workshop {
  readonly settings: TemplateSettings;
  readonly outside: Outside;
  readonly watches: Watches;
  /** Of Consul and Vault. */
  readonly feeds: SharedFeeds;
  /** Runs a pass once there is room for it. */
  admit<T>(pass: () => Promise<T>, signal: AbortSignal): Promise<T>;
}

export interface RendererParts {
  readonly workshop: Workshop;
  readonly context: TaskContext;
  readonly places: Places;
  readonly template: Template;
  readonly scope: Scope;
  /** Whether a file that is not there is waited for. Otherwise that is an error. */
  readonly awaitsFile: (id: string) => boolean;
  readonly onChange: (isFirst: boolean) => void;
}

export interface Rendered {
  readonly output: Uint8Array;
  /** A digest of all that went into it. */
  readonly inputs: string;
  /** Of its newest data. */
  readonly index: number;
}

export class Renderer {
  readonly inputs: Inputs;
  readonly #parts: RendererParts;

  constructor(parts: RendererParts) {
    const { workshop, context, scope, onChange } = parts;
    this.#parts = parts;
    this.inputs = new Inputs({
      scope,
      onChange,
      feedOf: (query) => feedOf(query, { context, workshop }),
      reader: readerOf(context),
    });
  }

  /** Throws if the template fails. */
  render(source: string | Uint8Array, signal: AbortSignal): Promise<Rendered | Lack[]> {
    const { inputs } = this;
    const { workshop, template } = this.#parts;
    return workshop.admit(async () => {
      const absent: Lack[] = [];
      inputs.beginPass(source);
      try {
        const { output, missing } = await render(
          parseTemplate(source, { delimiters: { left: template.LeftDelim, right: template.RightDelim } }),
          this.#surroundings(absent, signal),
          signal,
        );
        if (!inputs.isLoading) inputs.dropUnused();
        if (missing.length > 0) return missing.map((query) => inputs.lackOf(query));
        return { output, inputs: inputs.digest, index: inputs.index };
      } catch (error) {
        if (absent.length > 0) return absent;
        throw error;
      }
    }, signal);
  }

  #surroundings(absent: Lack[], signal: AbortSignal): Surroundings {
    const { inputs } = this;
    const { workshop, context, places, template, awaitsFile } = this.#parts;
    const { node, job } = context.allocation;
    const variables = variablesOf(context);
    return {
      clock: node.world.clock,
      random: node.world.random,
      namespace: job.Namespace,
      region: node.region,
      errorOnMissingKey: template.ErrMissingKey,
      denylist: workshop.settings.deniedFunctions ?? USUALLY_DENIED,
      env: (name) => inputs.variable(name, variables),
      lookUp: (query) => inputs.answerTo(query),
      async file(path, mostBytes) {
        const place = places.readable(path);
        const content = await inputs.contentOf(place, mostBytes);
        if (content) return content;
        if (awaitsFile(place.id)) absent.push(inputs.lackOfFile(path));
        throw new DroverError("not-found", `${quote(path)}: no such file or directory`);
      },
      writeToFile: (write) => places.write(write, MAX_FILE_BYTES, signal),
      plugin: (command, args) => workshop.outside.run([command, ...args], signal),
      sockaddr: (text) => workshop.outside.sockaddr(text),
    };
  }
}

/** As in Nomad, a template does not see the variables that templates set. */
export function variablesOf(context: TaskContext): ReadonlyMap<string, string> {
  return environmentOf(context, {}, {}).variables;
}

export function readerOf({
  allocation: { node, job, assignment },
  task,
}: TaskContext): Omit<Watcher, "hear"> {
  return {
    credentials: node.credentialsFor({ allocationId: assignment.ID, task: task.Name }),
    identity: JSON.stringify([job.Namespace, job.ParentID || job.ID, assignment.TaskGroup, task.Name]),
  };
}

// Keeps one template's file in step with its data.
//
// The task's record has digests of what the file holds and of what went into it, and never the text. A template is
// written again only if both differ, so one whose text changes with every pass restarts nothing until its data does.
// The digests are struck out before a write and filled in after, so an agent that dies in between leaves no doubt.
import { decodeText, DroverError, explain, isAbort, messageOf, quote, systemCode } from "@drover/base";
import type { Template } from "@drover/model";
import { MAX_FILE_BYTES } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import type { TemplateRecord } from "../store/records.js";
import { insist } from "../tasks/insist.js";
import { interpolator } from "../tasks/interpolation.js";
import { digestOf } from "./digest.js";
import { parseEnvFile } from "./env-file.js";
import type { Lack } from "./inputs.js";
import { contentOf, type OwnPlace } from "./places.js";
import { Quiet } from "./quiet.js";
import { recordOf, reviseRecords } from "./records.js";
import { type Rendered, Renderer, type RendererParts, variablesOf } from "./renderer.js";

export interface FileParts extends Omit<RendererParts, "onChange" | "awaitsFile"> {
  /** Its place among the task's. */
  readonly position: number;
  readonly isSibling: (id: string) => boolean;
  readonly onDue: () => void;
  readonly onVariables: (variables: ReadonlyMap<string, string>) => void;
}

export class TemplateFile {
  readonly template: Template;
  readonly destination: OwnPlace;
  readonly quiet: Quiet;
  /** What its last pass waited for. */
  lacks: readonly Lack[] = [];
  /** Whether it has yet to make a pass with an answer to each query, since it was last hastened. */
  isUnsettled = false;
  readonly #parts: FileParts;
  readonly #renderer: Renderer;
  #source: string | Uint8Array | undefined;
  #isUnusable = false;
  #isOwedAnew = false;

  constructor(parts: FileParts) {
    const { template, context, places, workshop, isSibling, onDue } = parts;
    this.template = template;
    this.destination = places.destination(filledIn(context, template.DestPath));
    this.quiet = new Quiet(template.Wait, workshop.settings);
    this.#parts = parts;
    this.#renderer = new Renderer({
      ...parts,
      // A running task is not failed for a file that is being replaced.
      awaitsFile: (id) => this.isWritten || isSibling(id),
      onChange: (isFirst) => {
        if (isFirst || !this.isWritten) this.quiet.hasten();
        else this.quiet.disturb(context.allocation.node.world.clock.monotonicMs());
        onDue();
      },
    });
  }

  get record(): TemplateRecord {
    return recordOf(this.#parts.context, this.#parts.position);
  }

  /** Whether a task can be started on it. */
  get isWritten(): boolean {
    return this.record.text !== "" && !this.#isUnusable;
  }

  /** Passes wait for all the answers that the last one asked for. */
  get isLoading(): boolean {
    return this.#renderer.inputs.isLoading;
  }

  hasten(): void {
    this.isUnsettled = true;
    this.quiet.hasten();
  }

  /** Before a run. With `anew` it is rendered even if nothing has changed, which undoes the task's own edits. */
  async inspect(how: { anew: boolean; isFirst: boolean; lacksVariables: boolean }): Promise<void> {
    const found = await this.destination.read(how.isFirst ? MAX_FILE_BYTES : 0).catch(() => undefined);
    this.#isUnusable ||= !found || how.lacksVariables;
    // A power cut may have left it torn.
    this.#isOwedAnew ||= how.anew || (how.isFirst && !!found && digestOf(found.data) !== this.record.text);
    // Changed data waits out its quiet even now: a restart takes the task's own services out for a moment.
    const isCurrent = this.#renderer.inputs.agreesWith(variablesOf(this.#parts.context));
    if (how.isFirst || this.#isUnusable || this.#isOwedAnew || !isCurrent) this.hasten();
  }

  /** Makes a pass, and writes the file if that is due. Throws if the template fails. */
  async refresh(signal: AbortSignal): Promise<void> {
    this.quiet.reset();
    const isNeeded = !this.isWritten || this.#isOwedAnew;
    try {
      const source = this.template.Once && !isNeeded ? undefined : await this.#readSource();
      const outcome = source === undefined ? [] : await this.#renderer.render(source, signal);
      this.lacks = Array.isArray(outcome) ? outcome : [];
      if (!Array.isArray(outcome)) await this.#take(outcome, isNeeded, signal);
      else if (this.isLoading || this.quiet.isHastened) return;
      else this.#conclude({});
    } catch (error) {
      if (isAbort(error, signal)) throw error;
      this.lacks = [];
      this.#conclude({});
      throw error;
    }
  }

  /** Undefined if it is gone, or is the very file that was rendered from it, so that the file must stay as it is. */
  async #readSource(): Promise<string | Uint8Array | undefined> {
    const { SourcePath, EmbeddedTmpl } = this.template;
    if (SourcePath === "") return EmbeddedTmpl;
    if (this.#source) return this.#source;
    const place = this.#parts.places.readable(filledIn(this.#parts.context, SourcePath));
    const content = (await contentOf(place, MAX_FILE_BYTES))?.data;
    if (!content && !this.isWritten)
      throw new DroverError("invalid", `its source ${quote(SourcePath)} does not exist`);
    const isOwn = !this.#isOwedAnew || (!!content && digestOf(content) === this.record.text);
    const isOverwritten = place.id === this.destination.id && this.isWritten && isOwn;
    return (this.#source = content && !isOverwritten ? legible(content, this.template.LeftDelim) : undefined);
  }

  async #take({ output, inputs, index }: Rendered, isNeeded: boolean, signal: AbortSignal): Promise<void> {
    const { record, template } = this;
    const text = digestOf(output);
    const isSame = inputs === record.inputs || text === record.text;
    const variables = template.Envvars ? variablesIn(output) : undefined;
    if (isSame && !isNeeded) {
      if (variables && text === record.text) this.#parts.onVariables(variables);
      return this.#conclude({ inputs });
    }
    const next = isSame ? undefined : this.#changeTo({ text, inputs }, index);
    if (next && this.#awaitsTurn) return this.#conclude({ next });

    await this.#write(output, signal);
    if (variables) this.#parts.onVariables(variables);
    this.#isUnusable = false;
    // A run that is starting may read either text.
    const told = this.#parts.context.record.state.State === "running" ? this.record.told : "";
    this.#conclude({ text, inputs, told, version: next?.version ?? record.version });
    if (template.Once) this.#renderer.inputs.dropAll();
  }

  get #awaitsTurn(): boolean {
    const hasStarted = this.#parts.context.record.state.StartedAt !== undefined;
    return this.template.Rolling === true && hasStarted && this.isWritten && !this.record.hasTurn;
  }

  /** A version is the index of the data, so that allocations agree on it. A change with no index counts on from there. */
  #changeTo(digests: { text: string; inputs: string }, index: number): NonNullable<TemplateRecord["next"]> {
    const { next, version: written } = this.record;
    if (next && (next.inputs === digests.inputs || next.text === digests.text)) return next;
    const last = next?.version ?? written;
    const halted = this.#parts.context.allocation.assignment.Halt?.Version ?? 0;
    return { version: index > last ? index : Math.max(last, halted) + 1, ...digests };
  }

  async #write(output: Uint8Array, signal: AbortSignal): Promise<void> {
    const { folder, node } = this.#parts.context.allocation;
    const { Perms, Uid, Gid } = this.template;
    if (this.record.text !== "") {
      this.#keep({ ...this.record, text: "", inputs: "" });
      await insist(node.world, "record a template's change", signal, () =>
        node.store.written({ sync: false }),
      );
    }
    signal.throwIfAborted();
    const owner = { uid: Math.max(Uid ?? -1, -1), gid: Math.max(Gid ?? -1, -1) };
    await folder
      .putFile(this.destination.steps, output, { mode: parseInt(Perms, 8), owner })
      .catch((cause: unknown) => {
        const code = systemCode(cause);
        // The system's own message has paths that mean nothing to a user.
        const reason = code ? (/^\w+: ([^,]+),/.exec(messageOf(cause))?.[1] ?? code) : explain(cause);
        throw new DroverError("invalid", `cannot write it: ${reason}`, { cause });
      });
  }

  /** Ends its turn, and any wait for one that `changes` does not renew. */
  #conclude(changes: Partial<TemplateRecord>): void {
    const { next: _next, hasTurn: _turn, ...record } = this.record;
    if (!this.quiet.isHastened) this.isUnsettled = this.#isOwedAnew = false;
    this.#keep({ ...record, ...changes });
  }

  #keep(record: TemplateRecord): void {
    const { context, position } = this.#parts;
    reviseRecords(context, (other, i) => (i === position ? record : other));
  }
}

export function filledIn(context: TaskContext, written: string): string {
  const variables = variablesOf(context);
  return interpolator()(written, (name) => variables.get(name));
}

/** Its bytes are the output's, whatever they are. But in UTF-16 no action would be found, and none would run. */
function legible(source: Uint8Array, delimiter: string): string | Uint8Array {
  if (Buffer.from(source).includes(delimiter)) return source;
  const { text, lossy } = decodeText(source);
  return !lossy && text.includes(delimiter) ? text.replace(/^\ufeff/, "") : source;
}

function variablesIn(output: Uint8Array): Map<string, string> {
  try {
    return parseEnvFile(output);
  } catch (cause) {
    throw new DroverError("invalid", `cannot read environment variables from it: ${messageOf(cause)}`, {
      cause,
    });
  }
}

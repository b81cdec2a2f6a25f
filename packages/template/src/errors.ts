import { DroverError } from "@drover/base";

/** A mistake in a template, or a failure in running it. The message starts with the line and column. */
export class TemplateError extends DroverError {
  readonly line: number;
  readonly column: number;
  /** The message without the place. */
  readonly reason: string;

  /** `source` is a string of bytes, and `offset` an index into it. */
  constructor(source: string, offset: number, reason: string, options: { hint?: string } = {}) {
    let line = 1;
    for (let at = 0; at < offset; at++) if (source[at] === "\n") line++;
    const start = source.slice(0, offset).lastIndexOf("\n") + 1;
    const column = Buffer.from(source.slice(start, offset), "latin1").toString().length + 1;
    super("invalid", `line ${line}, column ${column}: ${reason}`, options);
    this.line = line;
    this.column = column;
    this.reason = reason;
  }
}

/** What a function throws. The interpreter adds the place. It names types and never values, which may be secret. */
export class Fault extends Error {}

/** A limit was passed. Even the functions that swallow errors let this one through. */
export class LimitFault extends Fault {}

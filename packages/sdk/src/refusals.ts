import { DroverError, type ErrorCode, errorStatuses, isErrorCode } from "@drover/base";

/** An agent answered, and refused. */
export class ResponseError extends DroverError {
  override readonly name: string = "ResponseError";
  /** The HTTP status. */
  readonly status: number;
  /** The JSON that came with the status, if any: with a conflict, the variable that is in the way. */
  readonly body: unknown;

  constructor(status: number, code: ErrorCode, message: string, body?: unknown) {
    super(code, message);
    this.status = status;
    this.body = body;
  }
}

/** `code` is the agent's `X-Drover-Error`. Without it, the answer may be a proxy's or another program's. */
export function refusal(
  address: string,
  status: number,
  code: string | undefined,
  body: string,
): ResponseError {
  if (code !== undefined)
    return new ResponseError(status, isErrorCode(code) ? code : codeOf(status), body.trimEnd());
  const json = jsonIn(body);
  // It may hold secrets, so it stays out of the message.
  if (json !== undefined)
    return new ResponseError(status, codeOf(status), `${address} answered with status ${status}.`, json);
  const said = body.trim().slice(0, 500);
  const detail = said === "" || said.startsWith("<") ? "." : `: ${said}`;
  return new ResponseError(status, codeOf(status), `${address} answered with status ${status}${detail}`);
}

function jsonIn(text: string): unknown {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function codeOf(status: number): ErrorCode {
  const codes = Object.keys(errorStatuses).filter(isErrorCode);
  const usual = status >= 400 && status < 500 ? "invalid" : "internal";
  return codes.find((code) => errorStatuses[code].http === status) ?? usual;
}

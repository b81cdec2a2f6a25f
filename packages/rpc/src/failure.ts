import { DroverError, isErrorCode, messageOf } from "@drover/base";
import type { drover } from "./generated/messages.js";

export type Failure = drover.v1.Failure.$Properties;

export function toFailure(error: unknown): Failure {
  if (error instanceof DroverError) return { code: error.code, message: error.message, hint: error.hint };
  return { code: "internal", message: messageOf(error) };
}

export function fromFailure({ code = "", message = "", hint }: Failure): DroverError {
  return new DroverError(isErrorCode(code) ? code : "internal", message, { hint: hint || undefined });
}

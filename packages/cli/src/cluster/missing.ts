import { type ErrorCode, hasCode } from "@drover/base";

const unless =
  (code: ErrorCode) =>
  <T>(reading: Promise<T>): Promise<T | undefined> =>
    reading.catch((error: unknown) => {
      if (hasCode(error, code)) return undefined;
      throw error;
    });

/** For what may never have been stored, or may have been collected since. */
export const unlessMissing = unless("not-found");

/** For what a command can do without, if its token may not read it. */
export const unlessForbidden = unless("forbidden");

export type LogLevel = "trace" | "debug" | "info" | "warn" | "error";

interface LogMethod {
  (message: string): void;
  /** An error goes in the field `err`. */
  (fields: object, message: string): void;
}

export interface Logger extends Readonly<Record<LogLevel, LogMethod>> {
  /** A logger that adds these fields to every line. `module` names the part that speaks. */
  child(fields: Record<string, unknown>): Logger;
}

/** Plain data, so that a worker thread can make the same logger. */
export interface LogSettings {
  readonly level: LogLevel | "silent";
  readonly json: boolean;
  /** From a `LogControl`. It then decides the level, in every thread. */
  readonly thresholds?: Int32Array;
}

const ignore = (): void => {};

export const silentLogger: Logger = {
  trace: ignore,
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  child: () => silentLogger,
};

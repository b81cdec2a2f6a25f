import { writeSync } from "node:fs";
import { systemCode } from "../errors.js";
import type { Logger, LogSettings } from "../logger.js";

const STDOUT = 1;

/** Logs to standard output, from any thread. pino loads on demand: most commands never log. */
export async function createLogger({ level, json }: LogSettings): Promise<Logger> {
  const { pino } = await import("pino");
  const logger = pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line) => print(json ? line : readable(line)) },
  );
  return logger;
}

function readable(line: string): string {
  const { time, level, module, msg, ...fields } = JSON.parse(line) as Record<string, unknown> & {
    time: string;
    level: string;
    module?: string;
    msg: string;
  };
  const pairs = Object.entries(fields).map(([key, value]) => ` ${key}=${readableValue(key, value)}`);
  return `${time} ${`[${level.toUpperCase()}]`.padEnd(7)} ${module ? `${module}: ` : ""}${msg}${pairs.join("")}\n`;
}

function readableValue(key: string, value: unknown): string {
  if (key === "err" && typeof value === "object" && value !== null) {
    // An error we raised on purpose explains itself; any other is a bug, and its stack matters.
    const { name, message, stack } = value as Partial<Error>;
    return JSON.stringify(name === "DroverError" ? message : (stack ?? message));
  }
  return typeof value === "string" && /^[\w.:/@[\]-]+$/.test(value) ? value : JSON.stringify(value);
}

function print(text: string): void {
  try {
    writeSync(STDOUT, text);
  } catch (error) {
    // A full disk, or a reader that is gone or stalled, must not stop the agent.
    if (systemCode(error) === undefined) throw error;
  }
}

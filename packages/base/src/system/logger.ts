import { writeSync } from "node:fs";
import { BroadcastChannel } from "node:worker_threads";
import type { Cancel } from "../clock.js";
import { systemCode } from "../errors.js";
import type { Logger, LogLevel, LogSettings } from "../logger.js";

const STDOUT = 1;
const LEVELS = ["trace", "debug", "info", "warn", "error", "silent"] as const;
/** The places in `thresholds`: the lowest rank that is printed, and the lowest that anyone is watching. */
const [PRINTED, WATCHED] = [0, 1];
const CHANNEL = "drover-log";

function rankOf(level: LogSettings["level"]): number {
  return LEVELS.indexOf(level);
}

function thresholdsFor(level: LogSettings["level"]): Int32Array {
  const thresholds = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  thresholds.set([rankOf(level), rankOf("silent")]);
  return thresholds;
}

/** Changes what a process's loggers print, and lets others read along, also below that level. */
export class LogControl {
  readonly settings: Required<LogSettings>;
  readonly #watchers = new Set<{ readonly rank: number }>();

  constructor({ level, json }: LogSettings) {
    this.settings = { level, json, thresholds: thresholdsFor(level) };
  }

  setLevel(level: LogSettings["level"]): void {
    this.settings.thresholds[PRINTED] = rankOf(level);
  }

  watch({ level, json }: LogSettings, take: (line: string) => void): Cancel {
    const watcher = { rank: rankOf(level) };
    const channel = new BroadcastChannel(CHANNEL);
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- Node's types give the channel no such method.
    channel.onmessage = (event): void => {
      const [rank, line] = (event as { data: [number, string] }).data;
      if (rank >= watcher.rank) take(json ? line : readable(line));
    };
    const tell = (): void => {
      this.settings.thresholds[WATCHED] = Math.min(
        rankOf("silent"),
        ...Array.from(this.#watchers, ({ rank }) => rank),
      );
    };
    this.#watchers.add(watcher);
    tell();
    return () => {
      channel.close();
      this.#watchers.delete(watcher);
      tell();
    };
  }
}

/** Logs to standard output, from any thread. pino loads on demand: most commands never log. */
export async function createLogger({
  level,
  json,
  thresholds = thresholdsFor(level),
}: LogSettings): Promise<Logger> {
  const { pino } = await import("pino");
  const reaches = (rank: number, place: number): boolean => rank >= Atomics.load(thresholds, place);
  let channel: BroadcastChannel | undefined;
  // pino writes before its method returns.
  let rankNow = 0;
  const write = (line: string): void => {
    if (reaches(rankNow, PRINTED)) print(json ? line : readable(line));
    if (reaches(rankNow, WATCHED))
      (channel ??= new BroadcastChannel(CHANNEL).unref()).postMessage([rankNow, line]);
  };
  const gated = (inner: Logger): Logger => {
    const method =
      (name: LogLevel, rank = rankOf(name)): Logger[LogLevel] =>
      (...said: [string] | [object, string]) => {
        if (!reaches(rank, PRINTED) && !reaches(rank, WATCHED)) return;
        rankNow = rank;
        inner[name](...(said as [object, string]));
      };
    return {
      trace: method("trace"),
      debug: method("debug"),
      info: method("info"),
      warn: method("warn"),
      error: method("error"),
      child: (fields) => gated(inner.child(fields)),
    };
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  return gated(
    pino({ level: "trace", base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write }),
  );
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

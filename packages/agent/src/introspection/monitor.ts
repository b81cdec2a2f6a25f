// An agent's log, as it is written.
import type { ParamsOf } from "@drover/api";
import { type LogControl, Notifier } from "@drover/base";

/** A reader that is slower than the log loses lines, and is told so. */
const MOST_WAITING_LINES = 1024;

export async function* monitor(
  logging: LogControl,
  { log_level: level, log_json: json, plain }: ParamsOf<"agent.monitor">,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const arrivals = new Notifier();
  const waiting: string[] = [];
  let dropped = 0;
  const cancel = logging.watch({ level, json }, (line) => {
    if (waiting.length < MOST_WAITING_LINES) waiting.push(line);
    else dropped++;
    arrivals.notify();
  });
  try {
    // So that the caller knows that it is being listened for.
    yield Buffer.from(plain ? "" : "{}\n");
    for (;;) {
      await arrivals.until(() => waiting.length > 0, signal);
      const msg = `${dropped} lines were dropped, since they were not read in time`;
      if (dropped > 0) waiting.push(`${json ? JSON.stringify({ level: "warn", msg }) : `[WARN] ${msg}`}\n`);
      dropped = 0;
      const text = Buffer.from(waiting.splice(0).join(""));
      yield plain ? text : Buffer.from(`${JSON.stringify({ Data: text.toString("base64") })}\n`);
    }
  } finally {
    cancel();
  }
}

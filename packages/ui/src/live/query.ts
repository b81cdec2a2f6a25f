import { hasCode } from "@drover/base";
import type { BrowserCallOptions, BrowserDrover } from "@drover/sdk/browser";
import { useState } from "preact/hooks";
import { concerns } from "./feed.js";
import { type Outcome, refresh } from "./refresh.js";
import { type Session, useSession } from "./session.js";
import { useWork } from "./work.js";

/** Rows are collected with no event, and a token may read more than it is sent events of. */
const USUAL_MS = 30_000;

export interface Freshness {
  /** The events that outdate it, each as `TOPIC` or `TOPIC:KEY`. */
  readonly on?: readonly string[];
  readonly everyMs?: number;
  /** Why it cannot be asked, if it cannot. */
  readonly lack?: string | undefined;
}

export interface Query<T> extends Outcome<T> {
  readonly lack?: string | undefined;
}

type Load<T> = (drover: BrowserDrover, options: BrowserCallOptions) => Promise<T>;

/** An answer that stays current. `inputs` are all that `load` depends on. */
export function useQuery<T>(load: Load<T>, inputs: readonly unknown[], freshness: Freshness = {}): Query<T> {
  return useQueryOn(useSession(), load, inputs, freshness);
}

export function useQueryOn<T>(
  { drover, feed, isSeen }: Pick<Session, "drover" | "feed" | "isSeen">,
  load: Load<T>,
  inputs: readonly unknown[],
  { on = [], everyMs = USUAL_MS, lack }: Freshness,
): Query<T> {
  const key = JSON.stringify(inputs);
  const [last, setLast] = useState<{ key: string; drover: BrowserDrover; outcome: Outcome<T> }>();
  const current = last?.key === key && last.drover === drover ? last.outcome : {};
  useWork(
    (signal) => {
      if (lack || !isSeen) return;
      const show = (outcome: Outcome<T>): void => setLast({ key, drover, outcome });
      const outdate = refresh(
        { load: () => load(drover, { signal }), show, everyMs, known: current.value },
        signal,
      );
      feed.listen((event) => (!event || concerns(event, on)) && outdate(), signal);
    },
    [drover, key, lack, isSeen],
  );
  return lack ? { lack } : current;
}

/** For a call whose subject need not exist. */
export function unlessMissing<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => {
    if (hasCode(error, "not-found")) return null;
    throw error;
  });
}

// All that any node needs to reach a task, whatever its own cluster and region now are.
import {
  DroverError,
  fromTimestamp,
  type Timestamp,
  toMillis,
  toTimestamp,
  type UnixNanos,
  between,
} from "@drover/base";
import type { RunHandle } from "../driver.js";
import { jsonObject } from "../../aws/http.js";
import type { Site } from "./shapes.js";

const VERSION = 1;

/** ECS is eventually consistent, and AWS says to allow this long for a new task to show. */
const SETTLING_MS = 5 * 60_000;

export interface TaskRef extends Site {
  readonly arn: string;
  readonly startedAt: UnixNanos;
}

/** Whether ECS is to be believed when it says that it has no such task. */
export function hasSettled({ startedAt }: TaskRef, now: UnixNanos): boolean {
  return toMillis(between(startedAt, now)) >= SETTLING_MS;
}

export function toHandle({ arn, startedAt, cluster, region }: TaskRef): RunHandle {
  const state = { ARN: arn, StartedAt: toTimestamp(startedAt), Cluster: cluster, Region: region };
  return { version: VERSION, state: Buffer.from(JSON.stringify(state)) };
}

export function fromHandle({ version, state }: RunHandle): TaskRef {
  const fields = version === VERSION ? jsonObject(Buffer.from(state).toString()) : undefined;
  const text = (key: string): string => {
    const value = fields?.[key];
    if (typeof value === "string") return value;
    throw new DroverError("unreadable", `the ecs driver cannot read this handle, of version ${version}`);
  };
  const startedAt = fromTimestamp(text("StartedAt") as Timestamp);
  return { arn: text("ARN"), startedAt, cluster: text("Cluster"), region: text("Region") };
}

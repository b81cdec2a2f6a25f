// What the handlers of reads have in common.
import type { Principal, Rights } from "@drover/acl";
import type { InputOf, OperationName, ResultOf } from "@drover/api";
import { DroverError } from "@drover/base";
import type { JobHead, Tables } from "@drover/fsm";
import { jobKey, type JobRef } from "@drover/model";
import type { ServerContext } from "../context.js";
import type { Page } from "../lists/listing.js";
import type { Rendered } from "./renderings.js";

/** Who reads, and where. */
export interface Reader {
  readonly principal: Principal;
  readonly rights: Rights;
  /** As it was shown. */
  readonly token: string;
  readonly server: ServerContext;
}

/** Each is synchronous, and may be run again whenever something that it read changes. */
export type ReadHandlers<Names extends OperationName<"read"> = OperationName<"read">> = {
  readonly [N in Names]: (
    tables: Tables,
    input: InputOf<N>,
    reader: Reader,
  ) => ResultOf<N> | Page<ResultOf<N>> | Rendered<ResultOf<N>>;
};

/** Fetches what a handler needs beside the tables, before each of its runs. */
export type ReadPreparations = {
  readonly [N in OperationName<"read">]?: (context: ServerContext) => Promise<void>;
};

export type Under<Prefix extends string> = Extract<OperationName<"read">, `${Prefix}.${string}`>;

/** `noun` is the word in Nomad's message, which tools match. */
export function found<T>(row: T | undefined, noun: string): T {
  if (row === undefined) throw new DroverError("not-found", `${noun} not found`);
  return row;
}

export interface JobParams {
  readonly namespace: string;
  readonly id: string;
}

export function refOf({ namespace, id }: JobParams): JobRef {
  return { Namespace: namespace, JobID: id };
}

export function headOf(tables: Tables, params: JobParams): JobHead {
  return found(tables.jobs.get(jobKey(refOf(params))), "job");
}

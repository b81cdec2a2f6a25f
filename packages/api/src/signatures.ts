// As much of the table of operations as a browser needs, as plain data. The table itself brings every schema with it.
import { mapValues } from "@drover/base";
import type { Operation } from "./operation.js";
import { changesAnything, type OperationName, operations } from "./table.js";

export interface Signature extends Pick<Operation, "route" | "permission"> {
  readonly params: readonly string[];
  readonly hasBody: boolean;
  /** Whether sending it twice could do something twice. */
  readonly changes: boolean;
}

export type Signatures = Readonly<Record<OperationName, Signature>>;

export function signatures(): Signatures {
  return mapValues<Operation, Signature>(operations, ({ route, permission, params, body }, name) => ({
    route,
    permission,
    params: Object.keys(params),
    hasBody: body !== undefined,
    changes: changesAnything(name as OperationName),
  })) as Signatures;
}

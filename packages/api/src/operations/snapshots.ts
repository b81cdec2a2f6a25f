// Backups of the whole replicated state.
import { archive, json, type Operation } from "../operation.js";
import { flag } from "../params.js";

/** How long a backup may stand still, on its way out or in. */
export const BACKUP_SILENCE_MS = 30_000;

export const snapshotOperations = {
  "snapshots.save": {
    kind: "backup",
    route: "GET /v1/operator/snapshot",
    permission: "operator:snapshot-save",
    params: { stale: flag() },
    returns: archive(),
  },
  "snapshots.restore": {
    kind: "backup",
    route: "PUT /v1/operator/snapshot",
    permission: "management",
    params: { without_variables: flag() },
    upload: archive(),
    /** The index of the restored state. */
    returns: json<{ readonly Index: number }>(),
  },
} as const satisfies Record<string, Operation>;

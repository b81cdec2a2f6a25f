// What only a storage system keeps: snapshots, and its own list of volumes.
import type { SnapshotView } from "@drover/api";
import { DroverError, quote } from "@drover/base";
import { existingVolume } from "@drover/fsm";
import { catchUp } from "../operations/reads.js";
import type { ServerHandlers } from "../operations/serving.js";
import { indexed, type WriteHandlers } from "../operations/writing.js";
import { consulting, consultingFor } from "./consulting.js";
import { secretsOf } from "./secrets.js";

/** CSI counts a page in 32 bits. */
const LONGEST_PAGE = 2 ** 31 - 1;

export const volumeSnapshotWrites: WriteHandlers<"volumeSnapshots.create" | "volumeSnapshots.delete"> = {
  "volumeSnapshots.create": (context, { params, body }) =>
    consultingFor(context, async (consult) => {
      const Snapshots: SnapshotView[] = [];
      for (const [i, { SourceVolumeID, Parameters, ...spec }] of body.Snapshots.entries()) {
        const volume = existingVolume(context.state.tables, {
          Namespace: params.namespace,
          VolumeID: SourceVolumeID,
        });
        const { PluginID, ExternalID } = volume;
        // The volume's secrets go along, and are for its own plugin alone.
        if (spec.PluginID && spec.PluginID !== PluginID)
          throw new DroverError(
            "invalid",
            `The volume ${quote(SourceVolumeID)} belongs to the plugin ${quote(PluginID)}.`,
          );
        const Secrets = { ...(await secretsOf(context, volume)).Secrets, ...params.secrets, ...spec.Secrets };
        // The name is what makes a second attempt give the first one's snapshot.
        const Name = spec.Name || `snapshot-${context.requestId}-${i}`;
        const made = await consult("snapshot", { PluginID, ExternalID, Name, Parameters, Secrets });
        Snapshots.push({ PluginID, SourceVolumeID, Name, ...made });
      }
      return indexed({ index: context.state.index, result: { Snapshots } });
    }),

  "volumeSnapshots.delete": (context, { params }) =>
    consultingFor(context, async (consult) => {
      await consult("deleteSnapshot", {
        PluginID: params.plugin_id,
        SnapshotID: params.snapshot_id,
        Secrets: params.secrets,
      });
      return indexed({ index: context.state.index, result: null });
    }),
};

export const externalListings: ServerHandlers<"volumes.listExternal" | "volumeSnapshots.list"> = {
  async "volumes.listExternal"(context, params, signal) {
    await catchUp(context, context.route, signal);
    return consulting(context, signal, (consult) => consult("list", pagingOf(params)));
  },

  async "volumeSnapshots.list"(context, params, signal) {
    await catchUp(context, context.route, signal);
    const request = { Secrets: params.secrets, ...pagingOf(params) };
    const { Snapshots, NextToken } = await consulting(context, signal, (consult) =>
      consult("listSnapshots", request),
    );
    const { PluginID } = request;
    return {
      Snapshots: Snapshots.map((one) => ({ PluginID, SourceVolumeID: "", Name: "", ...one })),
      NextToken,
    };
  },
};

function pagingOf(params: { plugin_id: string; per_page: number; next_token: string }): {
  PluginID: string;
  PerPage: number;
  NextToken: string;
} {
  return {
    PluginID: params.plugin_id,
    PerPage: Math.min(params.per_page, LONGEST_PAGE),
    NextToken: params.next_token,
  };
}

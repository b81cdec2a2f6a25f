// Creating, registering and deleting CSI volumes. The plugin is asked first, and the log has only what it confirmed.
import { type InputOf, STORAGE_CONSULTATION_MS } from "@drover/api";
import { after, DroverError, millis, quote, unixNanos } from "@drover/base";
import { currentJob, existingVolume, registered, type Tables } from "@drover/fsm";
import {
  attachmentKey,
  type CsiVolumeSpec,
  isReleasing,
  isTerminal,
  keyOfVolume,
  repeated,
  type VolumeClaim,
  volumeKey,
  type VolumeRef,
  type VolumeRegistration,
} from "@drover/model";
import type { Capability } from "@drover/rpc";
import type { Returned } from "../operations/answering.js";
import { indexed, type WriteContext, type WriteHandlers, type Written } from "../operations/writing.js";
import { type Consult, consultingFor } from "./consulting.js";
import { controllerOf } from "./controllers.js";
import { sealSecrets, secretsOf, withKeptSecrets } from "./secrets.js";
import { volumeView } from "./views.js";
import { awaitState } from "./waiting.js";

/** So that a volume can be deleted right after its job is stopped. */
const RELEASE_PATIENCE_MS = 30_000;

type Names = `volumes.${"create" | "register" | "delete" | "deregister" | "detach"}`;

/** Settles with the plugin what a registration is to say. */
type Settle = (context: WriteContext, consult: Consult, spec: CsiVolumeSpec) => Promise<VolumeRegistration>;

export const csiVolumeWrites: WriteHandlers<Names> = {
  "volumes.create": (context, input) => add(context, input, created),
  "volumes.register": (context, input) => add(context, input, validated),

  async "volumes.delete"(context, { params }) {
    const { state, clock, commit, commitAside } = context;
    const ref = refOf(params);
    if (!context.isDecided())
      await consultingFor(context, async (consult, signal) => {
        await awaitRelease({ ...context, signal }, ref);
        const volume = existingVolume(state.tables, ref);
        const { PluginID, ExternalID } = volume;
        const Secrets = { ...(await secretsOf(context, volume)).Secrets, ...params.secrets };
        controllerOf(state.tables, PluginID).require("SupportsCreateDelete");
        await commitAside("csiVolume.doom", {
          ...ref,
          Until: after(clock.now(), millis(2 * STORAGE_CONSULTATION_MS)),
        });
        await consult("delete", { PluginID, ExternalID, Secrets }).catch(async (error: unknown) => {
          // Only a refusal says that it is not being deleted.
          if (error instanceof DroverError && error.code !== "internal")
            await commitAside("csiVolume.doom", { ...ref, Until: unixNanos(0) });
          throw error;
        });
      });
    return indexed(await commit("csiVolume.remove", { ...ref, Force: true }));
  },

  async "volumes.deregister"(context, { params }) {
    const ref = refOf(params);
    if (!params.force && !context.isDecided())
      await consultingFor(context, (_, signal) => awaitRelease({ ...context, signal }, ref));
    return indexed(await context.commit("csiVolume.remove", { ...ref, Force: params.force }));
  },

  "volumes.detach": (context, { params }) =>
    consultingFor(context, async (_, signal) => {
      const ref = { ...refOf(params), NodeID: params.node };
      const left = (tables: Tables): VolumeClaim[] =>
        tables.volumeClaims.by("attachment", attachmentKey(ref)).filter(isReleasing);
      await awaitState({ ...context, signal }, RELEASE_PATIENCE_MS, (tables) =>
        tables.volumeClaims.every("attachment", attachmentKey(ref), (claim) => !isWindingDown(tables, claim)),
      );
      const written = await context.commit("csiVolume.detach", ref);
      await awaitState({ ...context, signal }, RELEASE_PATIENCE_MS, (tables) =>
        left(tables).every(({ Problem }) => Problem),
      );
      const [claim] = left(context.state.tables);
      if (!claim) return indexed(written);
      throw new DroverError("conflict", `The volume is still ${claim.State}. ${claim.Problem}`.trimEnd(), {
        hint: "The servers go on trying. `volume status` shows how far they are.",
      });
    }),
};

function refOf({ namespace, id }: { namespace: string; id: string }): VolumeRef {
  return { Namespace: namespace, VolumeID: id };
}

/** Its allocation has been told to stop, or is about to be, and has yet to. */
function isWindingDown(tables: Tables, claim: VolumeClaim): boolean {
  const allocation = tables.allocations.get(claim.AllocationID);
  if (isReleasing(claim) || !allocation) return false;
  return isTerminal(allocation) || (currentJob(tables, allocation)?.Stop ?? true);
}

/** Waits only while every claim is on its way out, and none has met a problem. */
function awaitRelease(context: WriteContext, ref: VolumeRef): Promise<void> {
  return awaitState(context, RELEASE_PATIENCE_MS, (tables) => {
    const claims = tables.volumeClaims.by("volume", volumeKey(ref));
    const isLeaving = (claim: VolumeClaim): boolean =>
      isWindingDown(tables, claim) || (isReleasing(claim) && !claim.Problem);
    return claims.length === 0 || !claims.every(isLeaving);
  });
}

async function add(
  context: WriteContext,
  { params, body }: InputOf<"volumes.create">,
  settle: Settle,
): Promise<Written<Returned<"volumes.create">>> {
  const specs = body.Volumes.map((spec) => ({ ...spec, Namespace: spec.Namespace || params.namespace }));
  if (specs[0]?.ID !== params.id) throw new DroverError("invalid", "volume ID does not match request path");
  if (repeated(specs.map(keyOfVolume)).size > 0) throw new DroverError("invalid", "A volume is given twice.");
  const Volumes: VolumeRegistration[] = [];
  if (!context.isDecided())
    await consultingFor(context, async (consult) => {
      for (const spec of specs)
        Volumes.push(await settle(context, consult, await withKeptSecrets(context, spec)));
    });
  const { index, result: keys } = await context.commit("csiVolume.put", {
    Volumes,
    AreCreated: settle === created,
  });
  const { tables } = context.state;
  const rows = keys.flatMap((key) => tables.csiVolumes.peek(key) ?? []);
  const views = rows.map((volume) => volumeView(tables, volume, context.principal.rights));
  return indexed({ index, result: { Volumes: views, Warnings: "" } });
}

const created: Settle = async (context, consult, spec) => {
  const given = await registrationOf(context, spec);
  const { tables } = context.state;
  const known = tables.csiVolumes.peek(keyOfVolume(spec));
  // The plugin has nothing more to make, and what it put in the context must outlast an update.
  if (known) return validated(context, consult, { ...spec, Context: { ...known.Context, ...spec.Context } });
  const { PluginID, Name, SnapshotID, CloneID, Parameters, Secrets, RequestedTopologies } = spec;
  if (spec.ExternalID)
    throw new DroverError("invalid", "external_id is for a volume that exists.", {
      hint: "Register it instead.",
    });
  const controller = controllerOf(tables, PluginID);
  if (CloneID) controller.require("SupportsClone");
  if (RequestedTopologies && !controller.info.RequiresTopologies)
    throw new DroverError("invalid", `CSI plugin ${quote(PluginID)} does not support topology_request`);
  const made = await consult("create", {
    PluginID,
    Name: Name || spec.ID,
    CapacityMin: spec.RequestedCapacityMin,
    CapacityMax: spec.RequestedCapacityMax,
    Capabilities: capabilitiesOf(spec),
    Topologies: RequestedTopologies,
    SnapshotID,
    CloneID,
    Parameters,
    Secrets,
  });
  return { ...given, ...made, Name: Name || spec.ID, Context: { ...spec.Context, ...made.Context } };
};

const validated: Settle = async (context, consult, spec) => {
  const given = await registrationOf(context, spec);
  const { tables } = context.state;
  const isNew = !tables.csiVolumes.peek(keyOfVolume(spec));
  const volume = isNew ? { ...given, ExternalID: spec.ExternalID || spec.ID } : given;
  const { PluginID, ExternalID, Context, Parameters } = registered(tables, volume);
  if (!tables.csiPlugins.peek(PluginID)?.ControllerRequired) return volume;
  const request = {
    PluginID,
    ExternalID,
    Context,
    Parameters,
    Secrets: spec.Secrets,
    Capabilities: capabilitiesOf(spec),
  };
  const objection = await consult("validate", request);
  if (objection)
    throw new DroverError("invalid", `CSI plugin ${quote(PluginID)} rejects the volume: ${objection}`);
  return volume;
};

/** Throws if the state would not take it, so that no plugin is asked in vain. */
async function registrationOf(context: WriteContext, spec: CsiVolumeSpec): Promise<VolumeRegistration> {
  const { Secrets, MountOptions: options, ...rest } = spec;
  const { FSType = "", MountFlags = [] } = options ?? {};
  const registration = {
    ...rest,
    FSType,
    HasMountFlags: MountFlags.length > 0,
    Sealed: await sealSecrets(context, spec, { Secrets, MountFlags }),
    Capacity: 0,
    Topologies: spec.RequestedTopologies?.Required ?? [],
  };
  registered(context.state.tables, registration);
  return registration;
}

function capabilitiesOf({ RequestedCapabilities, MountOptions: options }: CsiVolumeSpec): Capability[] {
  return RequestedCapabilities.map((one) => ({ FSType: "", MountFlags: [], ...options, ...one }));
}

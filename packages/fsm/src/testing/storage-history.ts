// The sample history's chapter on volumes.
import { after, minutes, present, toTimestamp } from "@drover/base";
import {
  complete,
  CONTROLLER_CAPABILITIES,
  type CsiControllerInfo,
  CsiVolumeSpec,
  HostVolumeSpec,
  type VolumeRegistration,
} from "@drover/model";
import { sampleFingerprint, sampleJob } from "@drover/model/testing";
import { activeKey } from "../commands/keyring.js";
import type { LoneState } from "./lone-state.js";
import { batchOn, outcome, planFor, report } from "./plans.js";

const Namespace = "default";
const NodeID = "storing";
const CAPABILITY = { AccessMode: "single-node-writer", AttachmentMode: "file-system" } as const;

export function storage(state: LoneState): void {
  addNodeWithPlugin(state);
  csiVolumes(state);
  hostVolumes(state);
}

function addNodeWithPlugin(state: LoneState): void {
  const info = {
    PluginID: "disks",
    AllocID: "",
    Healthy: true,
    HealthDescription: "healthy",
    UpdateTime: toTimestamp(state.now),
    Provider: "sample",
    ProviderVersion: "1",
    RequiresControllerPlugin: true,
    RequiresTopologies: false,
  };
  const ControllerInfo = Object.fromEntries(
    Object.keys(CONTROLLER_CAPABILITIES).map((key) => [key, true]),
  ) as CsiControllerInfo;
  const abilities = {
    RequiresNodeStageVolume: true,
    SupportsStats: false,
    SupportsExpand: false,
    SupportsCondition: false,
  };
  const NodeInfo = { ID: "i-1", MaxVolumes: 0, AccessibleTopology: null, ...abilities };
  state.addNode(
    sampleFingerprint(NodeID, {
      CSIControllerPlugins: { disks: { ...info, ControllerInfo } },
      CSINodePlugins: { disks: { ...info, NodeInfo } },
    }),
  );
}

/** One is released and claimed again, and one is removed. */
function csiVolumes(state: LoneState): void {
  const { KeyID } = present(activeKey(state.tables), "an earlier chapter made a key");
  const registration = (ID: string): VolumeRegistration => {
    const written = {
      ID,
      Namespace,
      PluginID: "disks",
      ExternalID: `vol-${ID}`,
      RequestedCapabilities: [CAPABILITY],
    };
    const { Secrets: _secrets, MountOptions: _options, ...spec } = complete(CsiVolumeSpec, written);
    const Sealed = { KeyID, Data: Uint8Array.of(1) };
    return { ...spec, FSType: "ext4", HasMountFlags: true, Sealed, Capacity: 2 ** 33, Topologies: [] };
  };
  state.run("csiVolume.put", { Volumes: ["kept", "dropped"].map(registration), AreCreated: true });
  const [kept, dropped] = [
    { Namespace, VolumeID: "kept" },
    { Namespace, VolumeID: "dropped" },
  ];
  state.run("csiVolume.reseal", {
    KeyID,
    Volumes: [{ ...kept, ModifyIndex: state.index, Data: Uint8Array.of(2) }],
  });
  state.run("csiVolume.doom", { ...dropped, Until: after(state.now, minutes(4)) });
  state.run("csiVolume.detach", { ...dropped, NodeID });
  state.run("csiVolume.remove", { ...dropped, Force: true });

  const Volumes = { data: { Name: "data", Type: "csi", Source: "kept", ...CAPABILITY } } as const;
  const { EvalID } = state.register(sampleJob("stateful", { group: { Volumes } }));
  const Placements = [batchOn(NodeID, ["earlier", "later"])];
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements, Outcome: outcome() }));
  const Claim = { ...kept, NodeID, AllocationID: "earlier" };
  state.run("volumeClaim.take", Claim);
  state.run("volumeClaim.advance", {
    Claim,
    From: "attaching",
    Outcome: { Problem: "busy", IsFinal: false },
  });
  state.run("volumeClaim.advance", { Claim, From: "attaching", Outcome: { Done: { device: "/dev/xvdf" } } });
  state.run("allocation.report", { NodeID, Allocations: [report("earlier", "complete")] });
  for (const From of ["unmounting", "detaching"] as const)
    state.run("volumeClaim.advance", { Claim, From, Outcome: { Done: {} } });
  state.run("volumeClaim.sweep", Claim);
  state.run("volumeClaim.take", { ...Claim, AllocationID: "later" });
}

function hostVolumes(state: LoneState): void {
  for (const Name of ["kept", "dropped"]) {
    const Spec = complete(HostVolumeSpec, {
      Name,
      Namespace,
      PluginID: "mkdir",
      RequestedCapabilities: [CAPABILITY],
    });
    const ID = state.run("hostVolume.add", { Spec, NodeIDs: [NodeID] });
    state.run("hostVolume.advance", {
      ID,
      ModifyIndex: state.index,
      Outcome: { HostPath: `/volumes/${ID}` },
    });
    if (Name === "kept") state.run("hostVolume.update", { ...Spec, ID, Parameters: { mode: "0755" } });
    else state.run("hostVolume.remove", { Namespace, ID, Force: false });
  }
}

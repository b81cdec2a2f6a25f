// Between the servers and a node, about volumes: the claims that a node asks for, and the errands that it is sent on.
import type { Dictionary } from "@drover/base";
import type { ClaimRef, DynamicHostVolume, MountOptions } from "@drover/model";
import type { ControllerCalls } from "../csi/calls.js";
import type { Failure } from "../failure.js";

export const MOST_OPEN_CLAIMS = 64;

/** The longest that a plugin is given for one call. */
export const CSI_CALL_MS = 120_000;

/** For one of the node's own allocations. Asking again changes nothing. */
export interface ClaimRequest {
  readonly AllocationID: string;
  readonly VolumeID: string;
}

/** All that mounting takes, besides what the job says. */
export interface ClaimGrant extends MountOptions {
  readonly PluginID: string;
  readonly ExternalID: string;
  readonly Secrets: Dictionary<string>;
  readonly Context: Dictionary<string>;
  readonly PublishContext: Dictionary<string>;
}

export type ClaimReply =
  | { readonly Grant: ClaimGrant }
  /** It is being attached. The leader has waited a while for that, so ask again at once. */
  | { readonly UnderWay: true }
  /** Why there is none yet. */
  | { readonly Delay: string }
  /** Why there will be none. */
  | { readonly Refusal: string };

/** The `Operation` of a `NodeCall` whose body is an `ErrandCall`. The API has none of that name. */
export const ERRAND = "errand";

/** Each is a request and its result, and is safe to repeat. */
export type Errands = {
  [M in keyof ControllerCalls]: [
    ControllerCalls[M][0] & { readonly PluginID: string },
    ControllerCalls[M][1],
  ];
} & {
  /** It succeeds only if nothing is mounted for the claim, and nothing will be. */
  unmount: [ClaimRef, null];
  /** Gives its path. */
  offerHostVolume: [Pick<DynamicHostVolume, "ID" | "Name" | "PluginID" | "Parameters" | "HostPath">, string];
  removeHostVolume: [Pick<DynamicHostVolume, "ID" | "Name" | "PluginID">, null];
};

export type ErrandName = keyof Errands;

export interface ErrandCall<N extends ErrandName = ErrandName> {
  readonly Name: N;
  readonly Request: Errands[N][0];
  /**
   * For one whose order matters: the index of the state that it was decided on. A node refuses one from before
   * anything that it has heard, so that what a deposed leader sent cannot undo its successor's work.
   */
  readonly AsOf?: number;
}

/** A failure is a value, so that the sender can tell the node's word from a broken path. */
export type ErrandResult<N extends ErrandName = ErrandName> =
  | { readonly Result: Errands[N][1] }
  | { readonly Failure: Failure };

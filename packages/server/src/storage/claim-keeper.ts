// A leader's duty: takes each claim's next step. A step is safe to repeat, and is recorded only once it is done, so
// the next leader goes on from the tables wherever this one is cut short.
import { type Dictionary, DroverError, hasCode, type Scope, Turns } from "@drover/base";
import { type Changes, existingVolume } from "@drover/fsm";
import { attachmentKey, claimKey, type ClaimState, type VolumeClaim, volumeKey } from "@drover/model";
import type { Term } from "../leadership/commit.js";
import { controllerOf } from "./controllers.js";
import { Lanes } from "./lanes.js";
import { mountOptionsOf } from "./mount-options.js";
import { secretsOf } from "./secrets.js";

type Step = (term: Term, claim: VolumeClaim) => Promise<Dictionary<string>>;

/** In the order in which one node's claims on a volume are served. */
const STEPS = new Map<ClaimState, Step>([
  ["unmounting", unmount],
  ["detaching", detach],
  ["attaching", attach],
]);

export class ClaimKeeper {
  readonly #term: Term;
  readonly #lanes: Lanes;
  /** A controller is asked one thing at a time about each volume. */
  readonly #turns = new Turns();

  constructor(term: Term, scope: Scope) {
    this.#term = term;
    this.#lanes = new Lanes(term, scope, (key) => this.#serve(key));
    for (const claim of term.state.tables.volumeClaims.scan())
      if (STEPS.has(claim.State)) this.#lanes.stir(attachmentKey(claim));
  }

  changed({ volumeClaims, csiPlugins, csiVolumes }: Changes): void {
    for (const { before, after } of volumeClaims)
      if (after && after.State !== before?.State && STEPS.has(after.State))
        this.#lanes.stir(attachmentKey(after));
    const isUpdated = csiVolumes.some(
      ({ before, after }) => before && after && after.ModifyIndex > before.ModifyIndex,
    );
    if (csiPlugins.length > 0 || isUpdated) this.#lanes.stirAll();
  }

  async #serve(attachment: string): Promise<boolean> {
    const claimsIn = (state: ClaimState): VolumeClaim[] =>
      this.#term.state.tables.volumeClaims
        .by("attachment", attachment)
        .filter(({ State }) => State === state);
    let isDone = true;
    for (const [state, step] of STEPS) {
      // A detachment that is tried again would take away what had been attached since.
      if (state === "attaching" && claimsIn("detaching").length > 0) return false;
      for (const claim of claimsIn(state)) {
        const advance = (): Promise<boolean> => this.#advance(claim, step);
        const turn =
          state === "unmounting" ? advance() : this.#turns.take(volumeKey(claim), this.#term.signal, advance);
        isDone = (await turn) && isDone;
      }
    }
    return isDone;
  }

  async #advance(
    { Namespace, VolumeID, NodeID, AllocationID, State: From }: VolumeClaim,
    step: Step,
  ): Promise<boolean> {
    const { state, commit, signal, log } = this.#term;
    const Claim = { Namespace, VolumeID, NodeID, AllocationID };
    const claim = state.tables.volumeClaims.peek(claimKey(Claim));
    if (claim?.State !== From) return true;
    const outcome = await step(this.#term, claim).catch((error: unknown) => {
      signal.throwIfAborted();
      if (error instanceof DroverError) return error;
      throw error;
    });
    if (!(outcome instanceof DroverError)) {
      await commit("volumeClaim.advance", { Claim, From, Outcome: { Done: outcome } });
      return true;
    }

    const Problem = outcome.message;
    const IsFinal = From === "attaching" && hasCode(outcome, "invalid", "not-found", "internal");
    if (IsFinal || Problem !== claim.Problem) {
      log.warn(
        { volume: VolumeID, node: NodeID, step: From, problem: Problem },
        "a volume's claim is held up",
      );
      await commit("volumeClaim.advance", { Claim, From, Outcome: { Problem, IsFinal } });
    }
    const mayBeElsewhere = From === "attaching" && outcome.code === "conflict";
    if (mayBeElsewhere && state.tables.csiVolumes.peek(volumeKey(Claim))?.FormerNodes.length)
      await commit("volumeClaim.sweep", Claim);
    return false;
  }
}

async function attach(term: Term, claim: VolumeClaim): Promise<Dictionary<string>> {
  const { tables, index: AsOf } = term.state;
  const volume = existingVolume(tables, claim);
  const controller = controllerOf(tables, volume.PluginID);
  if (!controller.can("SupportsAttachDetach")) return {};
  const secrets = await secretsOf(term, volume);
  const { PluginID, ExternalID, Context } = volume;
  const { ExternalNodeID, AccessMode, AttachmentMode } = claim;
  const Request = {
    PluginID,
    ExternalID,
    ExternalNodeID,
    Context,
    Secrets: secrets.Secrets,
    Capability: { AccessMode, AttachmentMode, ...mountOptionsOf(tables, claim, volume, secrets) },
    IsReadOnly: claim.IsReadOnly && controller.can("SupportsReadOnlyAttach"),
  };
  return term.sendErrand(controller.nodeId, { Name: "attach", Request, AsOf }, term.signal);
}

async function unmount(
  term: Term,
  { Namespace, VolumeID, NodeID, AllocationID }: VolumeClaim,
): Promise<Dictionary<string>> {
  const Request = { Namespace, VolumeID, NodeID, AllocationID };
  await term.sendErrand(NodeID, { Name: "unmount", Request }, term.signal);
  return {};
}

async function detach(term: Term, claim: VolumeClaim): Promise<Dictionary<string>> {
  const { tables, index: AsOf } = term.state;
  // The last on its node to go detaches it.
  const isInUse = ({ State }: VolumeClaim): boolean => State === "attached" || State === "unmounting";
  if (tables.volumeClaims.by("attachment", attachmentKey(claim)).some(isInUse)) return {};
  const volume = existingVolume(tables, claim);
  const controller = controllerOf(tables, volume.PluginID);
  if (!controller.can("SupportsAttachDetach")) return {};
  const { Secrets } = await secretsOf(term, volume);
  const { PluginID, ExternalID } = volume;
  const Request = { PluginID, ExternalID, ExternalNodeID: claim.ExternalNodeID, Secrets };
  await term.sendErrand(controller.nodeId, { Name: "detach", Request, AsOf }, term.signal);
  return {};
}

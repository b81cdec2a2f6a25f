// A leader's duty: has nodes make, offer and remove dynamic host volumes.
import { DroverError, type Scope } from "@drover/base";
import type { Changes } from "@drover/fsm";
import type { DynamicHostVolume } from "@drover/model";
import type { Term } from "../leadership/commit.js";
import { Lanes } from "./lanes.js";

export class HostVolumeKeeper {
  readonly #term: Term;
  readonly #lanes: Lanes;

  constructor(term: Term, scope: Scope) {
    this.#term = term;
    this.#lanes = new Lanes(term, scope, (id) => this.#serve(id));
    for (const volume of term.state.tables.hostVolumes.scan()) if (isDue(volume)) this.#lanes.stir(volume.ID);
  }

  changed({ hostVolumes }: Changes): void {
    for (const { after } of hostVolumes)
      if (after && isDue(after) && !after.Problem) this.#lanes.stir(after.ID);
  }

  async #serve(ID: string): Promise<boolean> {
    const { state, commit, signal } = this.#term;
    const volume = state.tables.hostVolumes.peek(ID);
    if (!volume || !isDue(volume)) return true;
    const Outcome = await this.#ask(volume).then(
      (HostPath) => ({ HostPath: HostPath ?? volume.HostPath }),
      (error: unknown) => {
        signal.throwIfAborted();
        if (error instanceof DroverError) return { Problem: error.message };
        throw error;
      },
    );
    if (!("Problem" in Outcome) || Outcome.Problem !== volume.Problem)
      await commit("hostVolume.advance", { ID, ModifyIndex: volume.ModifyIndex, Outcome });
    return !("Problem" in Outcome);
  }

  #ask({
    ID,
    Name,
    PluginID,
    Parameters,
    HostPath,
    NodeID,
    State,
  }: DynamicHostVolume): Promise<string | null> {
    const { state, sendErrand, signal } = this.#term;
    const Request = { ID, Name, PluginID, Parameters, HostPath };
    const errand = State === "deleting" ? "removeHostVolume" : "offerHostVolume";
    return sendErrand(NodeID, { Name: errand, Request, AsOf: state.index }, signal);
  }
}

function isDue({ State }: DynamicHostVolume): boolean {
  return State === "pending" || State === "deleting";
}

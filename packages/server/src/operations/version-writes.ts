import { authorizeVolumes, type InputOf } from "@drover/api";
import { DroverError } from "@drover/base";
import { numberedVersion, revertedTo, versionOf } from "@drover/fsm";
import type { JobRef } from "@drover/model";
import { needsVetting, vet } from "../admission/vetting.js";
import { addressee, jobReceipt } from "./job-writes.js";
import { headOf, refOf } from "./reading.js";
import { indexed, type WriteHandlers } from "./writing.js";

/** A tag is part of its version's row, which must fit in a slice of a snapshot. */
const MOST_TAG_BYTES = 4 << 10;

export const versionWrites: WriteHandlers<`jobs.${"revert" | "setStable" | "tag" | "untag"}`> = {
  async "jobs.revert"(context, input) {
    const { commit, principal, state, isDecided } = context;
    const reversion = { ...versionIn(input), PriorVersion: input.body.EnforcePriorVersion };
    // By now the version may have been pruned, to make room for the one that this very write made.
    if (!isDecided()) {
      const { tables } = state;
      const job = numberedVersion(tables, versionOf(tables, headOf(tables, input.params)), reversion.Version);
      authorizeVolumes(principal, job);
      if (needsVetting(context, job)) await vet(context, revertedTo(tables, reversion), input.body);
    }
    return jobReceipt(await commit("version.revert", reversion));
  },

  "jobs.setStable": async ({ commit }, input) =>
    indexed(await commit("version.setStable", { ...versionIn(input), Stable: input.body.Stable })),

  async "jobs.tag"({ commit }, { params, body: { Version, Description } }) {
    if (Buffer.byteLength(params.name + Description) > MOST_TAG_BYTES)
      throw new DroverError(
        "too-large",
        `A tag's name and description can be at most ${MOST_TAG_BYTES >> 10} KiB together.`,
      );
    return indexed(
      await commit("version.tag", { ...refOf(params), Version, Name: params.name, Description }),
    );
  },

  "jobs.untag": async ({ commit }, { params }) =>
    indexed(await commit("version.untag", { ...refOf(params), Name: params.name })),
};

function versionIn({
  params,
  body,
}: InputOf<"jobs.revert" | "jobs.setStable">): JobRef & { Version: number } {
  // Taking it for 0 would let a forgotten field go back to the very first version.
  if (body.JobVersion === null) throw new DroverError("invalid", "JobVersion must be specified");
  return { ...addressee(params, body.JobID), Version: body.JobVersion };
}

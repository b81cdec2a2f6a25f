// A task has the nearest `vault` block, whole: its own, its group's or its job's. The API knows only tasks'.
import type { WrittenJob } from "@drover/model";
import type { Place } from "./decoding/place.js";

interface Read {
  readonly written: WrittenJob;
  readonly place: Place;
}

export function withVaultHandedDown({ written: { Vault: ofJob, ...job }, place }: Read): Read {
  const TaskGroups = job.TaskGroups?.map(({ Vault: ofGroup, ...group }) => {
    const Vault = ofGroup ?? ofJob;
    return Vault && group.Tasks
      ? { ...group, Tasks: group.Tasks.map((task) => ({ Vault, ...task })) }
      : group;
  });
  return { written: { ...job, ...(TaskGroups && { TaskGroups }) }, place: handingDown(place, undefined) };
}

/** So that a problem in a task's block points to where that was written. */
function handingDown(place: Place, outer: Place | undefined): Place {
  const vault = place.part("Vault") ?? outer;
  return {
    span: place.span,
    part(step) {
      if (step === "Vault") return vault;
      const inner = place.part(step);
      return inner && handingDown(inner, vault);
    },
  };
}

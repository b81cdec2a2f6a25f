// A task has the nearest `vault` block, whole: its own, its group's or its job's. Likewise the nearest `secret`
// of each name. The API knows only tasks'.
import type { WrittenJob } from "@drover/model";
import type { Place } from "./decoding/place.js";

interface Read {
  readonly written: WrittenJob;
  readonly place: Place;
}

export function withBlocksHandedDown({ written, place }: Read): Read {
  const { Vault: _vault, Secrets: _secrets, ...job } = written;
  const TaskGroups = job.TaskGroups?.map(({ Vault = written.Vault, Secrets, ...group }) => {
    const Tasks = group.Tasks?.map((task) => {
      const all = nearest(nearest(task.Secrets, Secrets), written.Secrets);
      return { ...(Vault && { Vault }), ...task, ...(all.length > 0 && { Secrets: all }) };
    });
    return { ...group, ...(Tasks && { Tasks }) };
  });
  return { written: { ...job, ...(TaskGroups && { TaskGroups }) }, place: handingDown(place, undefined) };
}

function nearest(
  inner: WrittenJob["Secrets"],
  outer: WrittenJob["Secrets"],
): NonNullable<WrittenJob["Secrets"]> {
  const names = new Set(inner?.map(({ Name }) => Name));
  return [...(inner ?? []), ...(outer ?? []).filter(({ Name }) => !names.has(Name))];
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

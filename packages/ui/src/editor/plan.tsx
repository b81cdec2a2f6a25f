import type { JobPlan } from "@drover/sdk/browser";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { PlacementFailures } from "../evaluations/failures.js";
import { Diff } from "../jobs/diff.js";
import { counted } from "../parts/format.js";
import { Section } from "../parts/page.js";
import type { Named } from "../routing/paths.js";
import { recountsIn } from "./planning.js";

const OUTCOMES = {
  Place: "placed",
  Canary: "placed as canaries",
  DestructiveUpdate: "replaced",
  InPlaceUpdate: "updated in place",
  Migrate: "moved",
  Stop: "stopped",
  Ignore: "left as they are",
} as const;

/** `children` are the ways on. */
export function PlanReview({
  id,
  namespace,
  plan,
  isOvertaken,
  children,
}: Named & { plan: JobPlan; isOvertaken: boolean; children: ComponentChildren }): JSX.Element {
  const { Annotations, Diff: diff, FailedTGAllocs, Warnings, NextPeriodicLaunch, JobModifyIndex } = plan;
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.focus(), []);
  return (
    <div class="stack" ref={top} tabIndex={-1}>
      <Section title={`The plan for ${id}, in ${namespace}`} actions={children}>
        <ul class="padded plain-list">
          {JobModifyIndex === 0 && <li>It is a new job.</li>}
          {Object.entries(Annotations.DesiredTGUpdates).map(([group, updates]) => (
            <li key={group}>
              <strong>{group}</strong>:{" "}
              {Object.entries(OUTCOMES)
                .flatMap(([key, words]) =>
                  updates[key as keyof typeof OUTCOMES]
                    ? `${updates[key as keyof typeof OUTCOMES]} ${words}`
                    : [],
                )
                .join(", ") || "nothing to do"}
            </li>
          ))}
          {NextPeriodicLaunch && <li>It is next launched at {NextPeriodicLaunch}.</li>}
        </ul>
      </Section>
      {isOvertaken && (
        <p class="notice warn">
          The job has been changed since you began to edit. This would replace those changes.
        </p>
      )}
      {recountsIn(plan).map(({ group, from, to }) => (
        <p key={group} class="notice warn">
          The count of {group} goes from {from} to {to}.
        </p>
      ))}
      {Warnings && <p class="notice warn">{Warnings.trim()}</p>}
      {Annotations.PreemptedAllocs?.[0] && (
        <p class="notice warn">
          It preempts {counted(Annotations.PreemptedAllocs.length, "allocation")}, of{" "}
          {[...new Set(Annotations.PreemptedAllocs.map(({ JobID }) => JobID))].join(", ")}.
        </p>
      )}
      <PlacementFailures failures={FailedTGAllocs ?? {}} />
      {diff && (
        <Section title="Changes">
          <Diff diff={diff} />
        </Section>
      )}
    </div>
  );
}

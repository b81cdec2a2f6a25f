// Taking a client out of service, and putting it back.
import type { Node } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { Action, Field, Toggle, TwoStep } from "../parts/actions.js";

export function Maintenance({
  node: { ID: id, Name, Drain, SchedulingEligibility },
}: {
  node: Node;
}): JSX.Element {
  const { drover, lacks } = useSession();
  const [deadline, setDeadline] = useState("1h");
  const [isForced, setForced] = useState(false);
  const [IgnoreSystemJobs, setIgnoring] = useState(false);
  const lack = lacks("nodes.drain");
  if (Drain)
    return (
      <TwoStep
        key="stop"
        label="Stop Drain"
        lack={lack}
        act={() => drover.nodes.drain({ id, MarkEligible: true })}
      >
        <p>
          <strong>{Name}</strong> keeps what has not moved yet, and takes new work again.
        </p>
      </TwoStep>
    );
  const Eligibility = SchedulingEligibility === "eligible" ? "ineligible" : "eligible";
  const DrainSpec = { Deadline: isForced ? "-1s" : deadline.trim() || 0, IgnoreSystemJobs };
  return (
    <>
      <Action
        label={Eligibility === "eligible" ? "Mark Eligible" : "Mark Ineligible"}
        lack={lack}
        act={() => drover.nodes.setEligibility({ id, Eligibility })}
      />
      <TwoStep
        label="Drain Client"
        kind="danger"
        lack={lack}
        act={() => drover.nodes.drain({ id, DrainSpec })}
      >
        <p>
          <strong>{Name}</strong> takes no new work, and what it runs moves elsewhere.
        </p>
        {!isForced && (
          <Field
            label="Deadline, at which all that is left is stopped"
            hint="None"
            value={deadline}
            onChange={setDeadline}
          />
        )}
        <Toggle label="Stop everything at once" isOn={isForced} onChange={setForced} />
        <Toggle label="Leave system jobs running" isOn={IgnoreSystemJobs} onChange={setIgnoring} />
      </TwoStep>
    </>
  );
}

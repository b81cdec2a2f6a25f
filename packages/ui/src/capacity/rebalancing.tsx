import type { RebalanceOutcome } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Action, TwoStep } from "../parts/actions.js";
import { counted } from "../parts/format.js";
import { Badge, Points, Time } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Empty, Loaded } from "../parts/states.js";
import { type Column, Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";

/** It has no events. */
const EVERY_MS = 2000;

const COLUMNS: readonly Column<RebalanceOutcome["Moves"][number]>[] = [
  {
    title: "Allocation",
    cell: ({ Name, JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{Name}</a>,
  },
  { title: "From", cell: ({ From }) => From },
  { title: "To", cell: ({ To }) => To },
];

export function Rebalancing(): JSX.Element {
  const { drover, lacks } = useSession();
  const [plan, setPlan] = useState<RebalanceOutcome>();
  const lack = lacks("rebalance.read") ?? lacks("nodes.list");
  const latest = useQuery((client, options) => client.rebalance.read({}, options), [], {
    everyMs: EVERY_MS,
    lack,
  });
  const start = async (): Promise<void> => {
    await drover.rebalance.start();
    setPlan(undefined);
  };
  const actions =
    latest.value?.Status === "running" ? (
      <Action
        label="Cancel the Rebalance"
        kind="danger"
        lack={lacks("rebalance.cancel")}
        act={() => drover.rebalance.cancel()}
      />
    ) : (
      <>
        <Action label="Dry Run" lack={lack} act={() => drover.rebalance.plan().then(setPlan)} />
        <TwoStep label="Rebalance" kind="primary" lack={lacks("rebalance.start")} act={start}>
          <p>Each allocation that moves is stopped and replaced, at the pace of its group's migrate block.</p>
        </TwoStep>
      </>
    );
  return (
    <>
      <Section title="Move services back to where their spread and affinity want them" actions={actions}>
        {plan ? (
          <Moves {...plan} empty="Nothing would move." />
        ) : (
          <Empty>A dry run shows what would move.</Empty>
        )}
      </Section>
      <Loaded query={latest}>
        {(run) =>
          run && (
            <Section
              title={
                <>
                  The latest: {counted(run.Moved, "allocation")} moved
                  <Badge status={run.Status} tone={run.Status === "running" ? "busy" : "plain"} />
                </>
              }
              actions={<Time at={run.ModifyTime} />}
            >
              <Moves {...run} empty="Nothing has moved." />
            </Section>
          )
        }
      </Loaded>
    </>
  );
}

function Moves({ Moves: moves, Spared, empty }: RebalanceOutcome & { empty: string }): JSX.Element {
  return (
    <>
      <Table rows={moves} columns={COLUMNS} keyOf={({ AllocID }) => AllocID} empty={empty} />
      {Spared.length > 0 && (
        <div class="notice warn">
          <strong>Left alone</strong>
          <Points
            points={Spared.map(({ JobID, TaskGroup, Reason }) => `Group ${TaskGroup} of ${JobID}: ${Reason}`)}
          />
        </div>
      )}
    </>
  );
}

import type { Dictionary } from "@drover/base";
import type { TaskState } from "@drover/model";
import type { JSX } from "preact";
import { Time } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Table } from "../parts/table.js";

export function Events({ tasks }: { tasks: Dictionary<TaskState> }): JSX.Element {
  const events = Object.entries(tasks).flatMap(([task, state]) =>
    state.Events.map((event) => ({ ...event, task })),
  );
  return (
    <Section title="Events">
      <Table
        rows={events.reverse().sort((a, b) => b.Time - a.Time)}
        keyOf={(_, i) => i}
        empty="Its client has reported nothing yet."
        columns={[
          { title: "When", cell: (event) => <Time at={event.Time} /> },
          Object.keys(tasks).length > 1 && { title: "Task", cell: ({ task }) => task },
          { title: "Type", isMinor: true, cell: ({ Type }) => Type },
          { title: "Message", cell: ({ DisplayMessage }) => <span class="text">{DisplayMessage}</span> },
        ]}
      />
    </Section>
  );
}

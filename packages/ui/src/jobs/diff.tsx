import type { JobDiff } from "@drover/model";
import type { JSX } from "preact";
import { Empty } from "../parts/states.js";
import { diffLines } from "./diff-lines.js";

const SIGNS = { Added: "+", Deleted: "−", Edited: "~", None: " " };

export function Diff({ diff }: { diff: JobDiff }): JSX.Element {
  const lines = diffLines(diff);
  if (lines.length === 0) return <Empty>Nothing in the job differs.</Empty>;
  return (
    <div class="code diff">
      {lines.map(({ type, depth, text, note }, i) => (
        <div key={i} class={type.toLowerCase()} style={{ paddingLeft: `${3 + 2 * depth}ch` }}>
          {SIGNS[type]} {text} {note && <em>({note})</em>}
        </div>
      ))}
    </div>
  );
}

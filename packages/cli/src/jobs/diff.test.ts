import { accepted, diffJobs, parseJob } from "@drover/model";
import { expect } from "chai";
import { render } from "../terminal/text.js";
import { describeDiff } from "./diff.js";

function job({ Count = 1, ...task } = {}) {
  const Tasks = [{ Name: "t", Driver: "raw_exec", Config: { command: "true" }, ...task }];
  return accepted("The job", parseJob({ ID: "web", TaskGroups: [{ Name: "g", Count, Tasks }] }));
}

const shown = (before, after, updates, verbose = false) =>
  describeDiff(diffJobs(before, after, { g: updates }), { verbose }).map((line) => render(line, false));

describe("a plan's diff", () => {
  it("lines up siblings, and says what each change forces", () => {
    const Constraints = [{ LTarget: "${meta.rack}", RTarget: "r1" }];
    const changed = job({ Count: 2, Env: { V: "2" }, Constraints, LogConfig: { MaxFiles: 2 } });
    expect(shown(job({ Env: { V: "1" } }), changed, { Place: 1, DestructiveUpdate: 1 })).to.eql([
      '+/- Job: "web"',
      '+/- Task Group: "g" (1 create, 1 create/destroy update)',
      '  +/- Count: "1" => "2" (forces create)',
      '  +/- Task: "t" (forces create/destroy update)',
      '    +/- Env[V]: "1" => "2"',
      "    +   Constraint {",
      '        + LTarget: "${meta.rack}"',
      '        + Operand: "="',
      '        + RTarget: "r1"',
      "        }",
      "    +/- LogConfig {",
      '          Disabled:      "false"',
      '          MaxFileSizeMB: "10"',
      '      +/- MaxFiles:      "10" => "2"',
      "        }",
      "",
    ]);
  });

  it("only names what is new, unless verbose", () => {
    expect(shown(null, job(), { Place: 1 })).to.eql([
      '+ Job: "web"',
      '+ Task Group: "g" (1 create)',
      '  + Task: "t" (forces create)',
      "",
    ]);
    expect(shown(null, job(), { Place: 1 }, true)).to.include('      + command: "true"');
  });
});

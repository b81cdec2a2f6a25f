import { accepted, diffJobs, parseJob, replacesTasks } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

describe("identity blocks", () => {
  const read = (...blocks) => {
    const task = blocks.map((text) => `identity {\n${text.replaceAll("; ", "\n")}\n}`).join("\n");
    return jobFileOf(jobText({ task }));
  };
  const jobOf = (...blocks) => accepted("The job", parseJob(read(...blocks).job));
  const NAMED = 'name = "a"; aud = ["x"]; ttl = "1h"';

  it("give the default one a field of its own, with Nomad's defaults", () => {
    const [{ Identity, Identities }] = jobOf(NAMED, "env = true").TaskGroups[0].Tasks;
    const unset = { ChangeMode: "", ChangeSignal: "", File: false, Filepath: "", ServiceName: "" };
    expect(Identity).to.eql({ ...unset, Name: "default", Audience: ["nomadproject.io"], Env: true, TTL: 0 });
    expect(Identities).to.eql([{ ...unset, Name: "a", Audience: ["x"], Env: false, TTL: 3.6e12 }]);
  });

  it("make no change when they are the unseen one that Nomad prints", () => {
    const Identity = { Name: "default", Audience: ["nomadproject.io"], Env: false, TTL: 0 };
    expect(parseJob(writtenJob("j", { task: { Identity } }))).to.deep.include({
      record: parseJob(writtenJob("j")).record,
      problems: [],
    });
  });

  it("are refused with the reason", () => {
    for (const [reason, ...blocks] of [
      ['invalid name "a b"', 'name = "a b"'],
      ["an empty string is an invalid audience", 'name = "a"; aud = [""]'],
      ["ttl must be at least 0s", 'name = "a"; ttl = "-1h"'],
      ["ttl for default identity", 'ttl = "1h"'],
      ["change_mode must be one of", 'change_mode = "script"'],
      ["change_signal must be specified", 'change_mode = "signal"'],
      ["can only use change_signal", 'change_signal = "SIGHUP"'],
      ["is not a signal", 'change_mode = "signal"; change_signal = "HUH"'],
      ["file parameter must be true", 'filepath = "x"'],
      ["filepath must name a file", 'file = true; filepath = "../other/x"'],
      ["filepath must name a file", 'file = true; filepath = "local/"'],
      ['more than one identity named "a"', NAMED, NAMED],
      ['more than one identity named "default"', "env = true", "file = true"],
      [
        "More than one identity is written",
        "file = true",
        `${NAMED}; file = true; filepath = "secrets/nomad_token"`,
      ],
    ])
      expect(() => jobOf(...blocks), reason).to.throw(reason);
  });

  it("earn a warning when they are unsafe or have no effect", () => {
    const warningsOf = (block) => read(block).check().warnings.join("\n");
    expect(warningsOf(`${NAMED}; env = true; change_mode = "restart"`)).to.equal("");
    expect(warningsOf('name = "a"')).to.match(/without an audience[^]*without an expiration/);
    expect(warningsOf('name = "a"; aud = ["x", "y"]')).to.include("1 audience per identity");
    expect(warningsOf(`${NAMED}; env = true`)).to.include('without change_mode="restart"');
    expect(warningsOf('aud = ["x"]')).to.include("no effect on the default identity");
  });

  it("replace the task when they change, and show in a diff under Nomad's name", () => {
    for (const after of [jobOf("env = true"), jobOf(NAMED)]) {
      expect(replacesTasks(jobOf(), after, "app")).to.equal(true);
      expect(diffJobs(jobOf(), after).TaskGroups[0].Tasks[0].Objects.map(({ Name }) => Name)).to.eql([
        "Identity",
      ]);
    }
  });
});

import { expect } from "chai";
import { writtenJob } from "../testing/index.js";
import { parseJob } from "./job.js";

const CSI = { Type: "csi", Source: "data", AccessMode: "single-node-writer", AttachmentMode: "file-system" };

function problemsOf(volume, { job, group } = {}) {
  const { problems } = parseJob(
    writtenJob("web", { job, group: { Volumes: { data: { ...CSI, ...volume } }, ...group } }),
  );
  return problems.map(({ message }) => message).join("\n");
}

describe("a CSI volume block", () => {
  it("allows a count above 1 only with per_alloc, or in a mode for many", () => {
    const three = { group: { Count: 3 } };
    for (const [AccessMode, user] of [
      ["single-node-reader-only", "reader"],
      ["single-node-writer", "writer"],
      ["multi-node-single-writer", "writer"],
    ]) {
      expect(problemsOf({ AccessMode }, three)).to.include(
        `volume with ${AccessMode} access mode allows only one ${user}`,
      );
      expect(problemsOf({ AccessMode, PerAlloc: true }, three)).to.equal("");
    }
    expect(problemsOf({ AccessMode: "multi-node-single-writer", ReadOnly: true }, three)).to.equal("");
    expect(problemsOf({ AccessMode: "multi-node-multi-writer" }, three)).to.equal("");
  });

  it("cannot be per_alloc with canaries, in system and sysbatch jobs, or as a host volume", () => {
    const PerAlloc = true;
    expect(problemsOf({ PerAlloc }, { group: { Update: { Canary: 1 } } })).to.include(
      "when canaries are in use",
    );
    for (const Type of ["system", "sysbatch"])
      expect(problemsOf({ PerAlloc }, { job: { Type } })).to.include("system or sysbatch jobs");
    expect(problemsOf({ PerAlloc, Type: "host" })).to.equal("host volumes do not support per_alloc");
  });

  it("needs both modes, has mount options only for a file system, and agrees with another block of its source", () => {
    expect(problemsOf({ AccessMode: "", AttachmentMode: "" })).to.match(
      /an access mode\n.*an attachment mode/,
    );
    expect(problemsOf({ AccessMode: "single-node-multi-writer" })).to.include(
      "is not supported for a CSI volume",
    );
    expect(problemsOf({ AttachmentMode: "block-device", MountOptions: { FSType: "xfs" } })).to.include(
      "block devices cannot",
    );
    expect(problemsOf({ MountOptions: { MountFlags: "password=hunter2" } })).to.equal(
      "mount_flags must be a list.",
    );
    const Volumes = { a: CSI, b: { ...CSI, AccessMode: "multi-node-multi-writer" } };
    expect(problemsOf({}, { group: { Volumes } })).to.include('It has the source of volume "a"');
  });
});

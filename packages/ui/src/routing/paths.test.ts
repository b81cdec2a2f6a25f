import { expect } from "chai";
import { named, paths } from "./paths.js";

describe("a page's path", () => {
  it("gives back any ID, with its namespace", () => {
    for (const id of ["web", "a@b", "a/dispatch-1", "100%", "é?#"])
      expect(named(paths.job(id, "team").slice("/ui/jobs/".length), "default")).to.eql({
        id,
        namespace: "team",
      });
  });

  it("may leave out the namespace, and the escapes", () => {
    expect(["web", "a/b@team", "100%"].map((text) => named(text, "default"))).to.eql([
      { id: "web", namespace: "default" },
      { id: "a/b", namespace: "team" },
      { id: "100%", namespace: "default" },
    ]);
  });
});

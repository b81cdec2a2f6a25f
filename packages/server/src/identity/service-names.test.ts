import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { couldBeNamed } from "./service-names.js";

describe("the name that a node asks a service's token for", () => {
  const job = sampleJob("shop", {
    job: { Meta: { tier: "gold" } },
    task: { Env: { SIDE: "${NOMAD_META_tier}-x" } },
  });
  const [group] = job.TaskGroups;
  const place = {
    region: "global",
    allocation: { ID: "a", Name: "shop.app[3]" },
    job,
    group,
    task: group.Tasks[0],
  };

  for (const [written, believed, doubted] of [
    ["web", "web", "db"],
    ["${NOMAD_JOB_NAME}-${NOMAD_ALLOC_INDEX}", "shop-3", "shop-4"],
    ["${SIDE}", "gold-x", "db"],
    ["web-${meta.rack}", "web-anything", "db-anything"],
  ])
    it(`can be ${believed} for ${written}, but not ${doubted}`, () => {
      expect([believed, doubted].map((name) => couldBeNamed(written, name, place))).to.eql([true, false]);
    });
});

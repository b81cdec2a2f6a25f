import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { fleet, tidyUp } from "./scene.js";

describe("on hosts, a deployment", () => {
  afterEach(tidyUp);

  it("fails at its progress deadline while its tasks keep failing, and spares the rest of the old version", async () => {
    const group = {
      Update: { MaxParallel: 1, MinHealthyTime: "500ms", HealthyDeadline: "2s", ProgressDeadline: "3s" },
      RestartPolicy: { Attempts: 0, Mode: "fail" },
    };
    await fleet.submit(shellJob("web", IDLE, { count: 3, group }));
    await fleet.deployment("web", "successful");
    await fleet.submit(shellJob("web", "exit 1", { count: 3, group }));
    expect((await fleet.deployment("web", "failed")).StatusDescription).to.include("progress deadline");
    await fleet.allocations("web", { count: 2, also: ({ JobVersion }) => JobVersion === 0 });
  });
});

// The identities that some releases of a service have, and what a settled cluster owes their tasks.
import { type Dictionary, lookUp, seconds, toMillis } from "@drover/base";
import type { JobParts } from "@drover/model/testing";
import { SKEWS_MS } from "./faults.js";
import type { Scene } from "./scene.js";
import { OK } from "./users.js";

const BRIEF = {
  Name: "brief",
  TTL: seconds(10),
  File: true,
  ChangeMode: "signal",
  ChangeSignal: "SIGHUP",
} as const;

export const IDENTITIES_BY_RELEASE: Dictionary<JobParts["task"]> = {
  2: { Identity: { Env: true } },
  3: { Identity: { Env: true }, Identities: [BRIEF] },
};

export async function reviewTokens(scene: Scene, jobIds: readonly string[]): Promise<void> {
  const { users, referee, clock } = scene;
  for (const { driver, disk } of scene.clients)
    for (const { spec } of driver.running) {
      const { allocationId, env } = spec;
      const identities = lookUp(IDENTITIES_BY_RELEASE, env["RELEASE"] ?? "");
      if (!identities || !jobIds.includes(spec.origin.jobId)) continue;
      // A restore takes away the keys that are newer than its backup.
      if (scene.era === 0) {
        const { status } = await users.ask("rights.read", { token: env["NOMAD_TOKEN"] ?? "none" });
        referee.check(status === OK, `The token of ${allocationId} does not verify.`);
        users.count("tokens verified");
      }
      if (!identities.Identities) continue;
      const { data } = await disk.folderOf(allocationId).read("main/secrets/nomad_brief.jwt", 0, 4096);
      const lateMs = toMillis(clock.now()) - expiryMsOf(Buffer.from(data).toString());
      // Its signer's clock may be behind.
      referee.check(lateMs < Math.max(...SKEWS_MS), `A token of ${allocationId} expired ${lateMs} ms ago.`);
      users.count("token expiries checked");
    }
}

function expiryMsOf(jwt: string): number {
  const [, claims = ""] = jwt.split(".");
  return 1000 * (JSON.parse(Buffer.from(claims, "base64url").toString()) as { exp: number }).exp;
}

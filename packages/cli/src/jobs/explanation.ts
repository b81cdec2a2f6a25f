import { hasCode } from "@drover/base";
import type { Drover, Finding, JobExplanation } from "@drover/sdk";
import { section } from "../terminal/layout.js";
import { bold, type Text } from "../terminal/text.js";
import type { JobKey } from "./listing.js";

/** Each finding follows a blank line. */
export function describeFindings({ Findings, Remedy }: Pick<JobExplanation, "Findings" | "Remedy">): Text[] {
  const placements = Findings.filter(({ Kind }) => Kind === "placement");
  const changes = Remedy?.Changes.map((change) => `  * ${change}`) ?? [];
  return Findings.flatMap((finding) => [
    ...describeFinding(finding),
    ...(finding === placements.at(-1) ? section("The smallest change that would fit:", changes) : []),
  ]);
}

function describeFinding({ Summary, Details, Stderr = [], Advice }: Finding): Text[] {
  return [
    "",
    bold(Summary),
    ...Details.map((detail) => `  * ${detail}`),
    ...(Stderr.length > 0 ? ["  Its stderr ends with:", ...Stderr.map((line) => `  | ${line}`)] : []),
    ...(Advice ? [`  ${Advice}`] : []),
  ];
}

/** For a command that has done its work, and only adds this. The servers may be too old to know the question. */
export function explanationOf(drover: Drover, job: JobKey): Promise<JobExplanation | undefined> {
  return drover.jobs.why(job).catch((error: unknown) => {
    if (hasCode(error, "not-found", "invalid", "forbidden", "unavailable")) return undefined;
    throw error;
  });
}

/** Only what it says of nodes. */
export async function explainUnplaced(drover: Drover, job: JobKey): Promise<Text[]> {
  const { Findings = [], Remedy = null } = (await explanationOf(drover, job)) ?? {};
  return describeFindings({ Findings: Findings.filter(({ Kind }) => Kind === "placement"), Remedy });
}

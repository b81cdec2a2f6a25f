import { spawn } from "node:child_process";
import { once } from "node:events";
import { DroverError } from "@drover/base";
import type { Drover } from "@drover/sdk";
import { clusterCommand } from "./cluster/cluster-command.js";
import { findOne } from "./cluster/prefixes.js";
import { toggle } from "./command-line/flags.js";
import { findJobKey } from "./jobs/listing.js";
import { tableOf } from "./terminal/layout.js";

const SECTIONS = {
  jobs: "jobs",
  allocs: "allocations",
  nodes: "clients",
  evals: "evaluations",
  deployment: "deployments",
};
const OPENERS: Partial<Record<string, string>> = { darwin: "open", win32: "explorer" };

export const command = clusterCommand({
  args: ["[id]"],
  details:
    "With the ID of a job, allocation, node, evaluation or deployment, it opens that page. BROWSER can name the program.",
  flags: {
    authenticate: toggle("Sign the browser in with your token, by a link that works once."),
    "show-url": toggle("Only print the address."),
  },
  async run({ drover, terminal, flags, args: [prefix] }) {
    if (drover.address.startsWith("unix:"))
      throw new DroverError("invalid", "A browser cannot reach a Unix socket.");
    const url = new URL(`${drover.address}/ui/${prefix === undefined ? "" : await pageOf(drover, prefix)}`);
    if (drover.namespace !== "default") url.searchParams.set("namespace", drover.namespace);
    if (drover.region) url.searchParams.set("region", drover.region);
    const plain = url.href;
    if (flags.authenticate)
      url.searchParams.set("ott", (await drover.oneTimeTokens.create()).OneTimeToken.OneTimeSecretID);
    if (flags["show-url"]) return terminal.print(`URL for web UI: ${url.href}`);
    terminal.print(
      (await open(url)) ? `Opening URL "${plain}"` : `No browser could be started. Open ${url.href}`,
    );
  },
});

async function pageOf(drover: Drover, prefix: string): Promise<string> {
  const { kind, ID } = await findOne(prefix, {
    noun: "object",
    async search(Prefix) {
      const { Matches } = await drover.search.prefix({ Prefix });
      return (Object.keys(SECTIONS) as (keyof typeof SECTIONS)[]).flatMap((of) =>
        (Matches[of] ?? []).map((id) => ({ kind: of, ID: id })),
      );
    },
    list: (matches) =>
      tableOf(matches, [
        ["Kind", (match) => match.kind],
        ["ID", (match) => match.ID],
      ]),
  });
  if (kind !== "jobs") return `${SECTIONS[kind]}/${encodeURIComponent(ID)}`;
  const { id, namespace } = await findJobKey(drover, ID);
  return `jobs/${encodeURIComponent(id)}@${namespace}`;
}

/** Tells whether a program could be started. */
async function open({ href }: URL): Promise<boolean> {
  const child = spawn(process.env["BROWSER"] || (OPENERS[process.platform] ?? "xdg-open"), [href], {
    stdio: "ignore",
    detached: true,
  });
  child.unref();
  return once(child, "spawn").then(
    () => true,
    () => false,
  );
}

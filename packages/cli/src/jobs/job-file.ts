// What `run`, `plan` and `validate` share: a job file and its variables, from the command line.
import { dirname } from "node:path";
import { quote } from "@drover/base";
import { MAX_SOURCE_BYTES } from "@drover/hcl";
import { filesIn, type JobFile, readJobFile } from "@drover/jobspec";
import type { WrittenJob } from "@drover/model";
import type { Drover } from "@drover/sdk";
import type { Session } from "../cluster/cluster-command.js";
import type { Invocation } from "../command-line/command.js";
import { repeated, text, toggle, UsageError } from "../command-line/flags.js";
import { download, readFile, readFileOrStdin } from "../command-line/input-file.js";
import type { Terminal } from "../terminal/terminal.js";
import { submitterFlags } from "./submitter.js";

export const jobFileFlags = {
  var: repeated("name=value", "Set one of the job's variables."),
  "var-file": repeated("path", "Set variables from a file, in HCL or JSON."),
  "hcl2-strict": toggle("Refuse to set a variable that the job does not declare. Default: true.", true),
  json: toggle("Read the file as JSON. One that starts with { needs no flag."),
  hcl1: toggle("Read the file as HCL1. One that is valid only as that needs no flag."),
  "consul-namespace": text("name", "The Consul namespace of groups that name none."),
  "vault-namespace": text("name", "The Vault namespace of vault blocks that name none."),
  ...submitterFlags,
  // There are no Sentinel policies to override.
  "policy-override": toggle(""),
};

export async function loadJobFile({
  args: [path = ""],
  flags,
  env,
  terminal,
}: Invocation<typeof jobFileFlags>): Promise<JobFile> {
  const variables = {
    flags: Object.fromEntries(flags.var.map(splitAssignment)),
    files: flags["var-file"].map(readFile),
    strict: flags["hcl2-strict"],
    env,
  };
  const isRemote = /^https?:\/\//i.test(path) && URL.canParse(path);
  const file = await (isRemote ? download(path, MAX_SOURCE_BYTES) : readFileOrStdin(path, terminal));
  // A file from elsewhere must not read this machine's files.
  const files = isRemote ? undefined : filesIn(dirname(path));
  const read = readJobFile({
    ...file,
    json: flags.json,
    hcl1: flags.hcl1,
    variables,
    files,
  });
  const { "consul-namespace": ConsulNamespace, "vault-namespace": VaultNamespace } = flags;
  const namespaces = {
    ...(ConsulNamespace && { ConsulNamespace }),
    ...(VaultNamespace && { VaultNamespace }),
  };
  return { ...read, job: { ...read.job, ...namespaces } };
}

/** As in Nomad, a job's own namespace and region outrank the flags. */
export function homeOf({ drover }: Session, { Namespace, Region }: WrittenJob): Drover {
  return drover.within({
    namespace: Namespace || undefined,
    region: Region && Region !== "global" ? Region : undefined,
  });
}

/** An agent finds again what the file's own check found, but cannot say where. Its warnings only fill in. */
export function showWarnings(terminal: Terminal, own: readonly string[], agents: string): void {
  const warnings = own.join("\n") || agents.trim();
  if (warnings !== "") terminal.complain(`Job Warnings:\n${warnings}\n`, "yellow");
}

function splitAssignment(assignment: string): [string, string] {
  const at = assignment.indexOf("=");
  if (at < 1) throw new UsageError(`-var takes name=value; got ${quote(assignment)}.`);
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}

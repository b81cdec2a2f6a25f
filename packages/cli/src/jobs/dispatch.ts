import { type Dictionary, quote } from "@drover/base";
import { MOST_PAYLOAD_BYTES } from "@drover/model";
import { clusterCommand } from "../cluster/cluster-command.js";
import { lacking, repeated, text, UsageError, whole } from "../command-line/flags.js";
import { readSmallInput } from "../command-line/input-file.js";
import { followFlags } from "../deployments/steering.js";
import { followRollout } from "../scheduling/monitor.js";
import { shortId } from "../terminal/format.js";
import { properties } from "../terminal/layout.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>", "[payload-path]"],
  details: `The path - is standard input. A payload has at most ${MOST_PAYLOAD_BYTES >> 10} KiB, and reaches the task
    byte for byte. It then follows the new job, and exits, as \`job run\` does.`,
  flags: {
    meta: repeated("key=value", "Set a meta key that the job requires or allows."),
    "idempotency-token": text("token", "Make no job if one that was dispatched with this token exists."),
    "id-prefix-template": text("text", "Put this in the new job's ID."),
    priority: whole("The new job's priority, if not its parent's.", undefined),
    ...followFlags,
    ...lacking("ui"),
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const [prefix = "", path] = args;
    const Meta = metaIn(flags.meta);
    const payload = path === undefined ? undefined : await readSmallInput(path, MOST_PAYLOAD_BYTES, terminal);
    const key = await findJobKey(drover, prefix, ({ ParameterizedJob }) => ParameterizedJob);
    const { DispatchedJobID, EvalID } = await drover.jobs.dispatch({
      ...key,
      idempotency_token: flags["idempotency-token"],
      Payload: payload?.toString("base64"),
      Meta,
      IdPrefixTemplate: flags["id-prefix-template"],
      Priority: flags.priority,
    });
    terminal.print(
      properties([
        ["Dispatched Job ID", DispatchedJobID],
        EvalID !== "" && ["Evaluation ID", shortId(EvalID, flags)],
      ]),
    );
    if (EvalID === "" || flags.detach) return 0;
    terminal.print("");
    return followRollout(invocation, EvalID, flags);
  },
});

function metaIn(pairs: readonly string[]): Dictionary<string> {
  const entries = pairs.map((pair): [string, string] => {
    const mark = pair.indexOf("=");
    if (mark < 1) throw new UsageError(`-meta must be key=value; got ${quote(pair)}.`);
    return [pair.slice(0, mark), pair.slice(mark + 1)];
  });
  return Object.fromEntries(entries);
}

import { counted, type Dictionary, DroverError, explain, hasCode } from "@drover/base";
import { connect, type Drover } from "@drover/sdk";
import { connectionFlags, connectOptionsOf } from "../cluster/cluster-command.js";
import { unlessMissing } from "../cluster/missing.js";
import { defineCommand } from "../command-line/command.js";
import { text, toggle, UsageError } from "../command-line/flags.js";
import { styled } from "../terminal/text.js";
import { cargo, type Item, leftBehind } from "./cargo.js";

const INCOMPLETE = 2;

interface Wishes {
  readonly "dry-run": boolean;
  readonly overwrite: boolean;
}

export const command = defineCommand({
  args: [],
  details: `It copies namespaces, node pools, ACL policies, variables and jobs, and changes nothing in Nomad. NOMAD_TOKEN
    and its kin are used for Nomad alone, and DROVER_TOKEN and its kin for drover. It exits with 2 if anything could not
    be copied.`,
  flags: {
    from: text("url", "The address of a Nomad agent."),
    "from-token": text("secret", "A management token for it. Default: NOMAD_TOKEN."),
    "dry-run": toggle("Check everything, and change nothing."),
    overwrite: toggle("Replace what drover has under the same name. Otherwise that is kept."),
    stopped: toggle('Copy every job as stopped, so that none runs in both clusters. "job start" starts one.'),
    ...connectionFlags,
  },
  async run({ terminal, flags, env }) {
    if (!flags.from) throw new UsageError("This command needs -from.");
    const from = connect({ address: flags.from, token: flags["from-token"], env: only("NOMAD_", env) });
    const to = connect({ ...connectOptionsOf(flags), env: only("DROVER_", env) });
    if (from.address === to.address)
      throw new UsageError(`Both clusters are at ${to.address}. Give drover's with -address.`);
    await Promise.all([from.status.leader(), to.agent.openApi().catch(notDrover(to))]);
    await requireFullSight(from);

    let failures = 0;
    const fail = (what: string, error: unknown): void => {
      failures++;
      terminal.print(`failed      ${what}: ${explain(error)}`.split("\n").map((line) => styled("red", line)));
    };
    for (const [kind, list] of Object.entries(cargo)) {
      try {
        for await (const item of list(from, flags))
          await carry(item, to, flags).then(
            ([outcome, note]) =>
              terminal.print(`${outcome.padEnd(12)}${kind} ${item.name}${note ? ` (${note})` : ""}`),
            (error: unknown) => fail(`${kind} ${item.name}`, error),
          );
      } catch (error) {
        if (!isAbsentThere(error)) fail(`every ${kind}`, error);
      }
    }
    for (const [noun, advice, list] of leftBehind) {
      const count = (await list(from).catch(() => []))?.length;
      if (count) terminal.print(styled("yellow", `not copied  ${counted(count, noun)}: ${advice}`));
    }
    return failures > 0 ? INCOMPLETE : 0;
  },
});

async function carry(
  { read }: Item,
  to: Drover,
  wishes: Wishes,
): Promise<[outcome: string, note?: string | undefined]> {
  const parcel = await read();
  if (typeof parcel === "string") return ["skipped", parcel];
  if (!wishes.overwrite && (await unlessMissing(parcel.find(to))))
    return ["kept", "drover has one of this name"];
  await (wishes["dry-run"] ? parcel.check(to) : parcel.put(to));
  return [wishes["dry-run"] ? "would copy" : "copied", parcel.note];
}

/** Lists leave out, without a word, what their token cannot see. */
async function requireFullSight(from: Drover): Promise<void> {
  try {
    await from.aclTokens.list({ per_page: 1 });
  } catch (cause) {
    if (isAbsentThere(cause)) return;
    if (!hasCode(cause, "forbidden")) throw cause;
    throw new DroverError("forbidden", `Only a management token sees all that is in ${from.address}.`, {
      hint: "Give one with -from-token or NOMAD_TOKEN.",
      cause,
    });
  }
}

function only(prefix: string, env: Dictionary<string | undefined>): Dictionary<string | undefined> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith(prefix)));
}

/** An older Nomad lacks some routes, and one with ACLs off has no policies. */
function isAbsentThere(error: unknown): boolean {
  return (
    hasCode(error, "not-found") ||
    (hasCode(error, "invalid", "internal") && error.message.includes("ACL support disabled"))
  );
}

function notDrover({ address }: Drover): (error: unknown) => never {
  return (error) => {
    throw hasCode(error, "not-found")
      ? new DroverError("invalid", `What answers at ${address} is not drover.`)
      : error;
  };
}

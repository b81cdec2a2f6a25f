// What can come next on a command line. A shell runs drover itself to ask, with the line in COMP_LINE.
import { type Dictionary, systemClock } from "@drover/base";
import type { CallOptions, Drover } from "@drover/sdk";
import type { Command, CommandTable } from "./command.js";
import { parseFlags } from "./flags.js";

/** A shell waits for the answer, and so does whoever is typing. */
const PATIENCE_MS = 1000;
/** A shell inserts a candidate as it is. */
const SAFE = /^[\w./=:,@+-]+$/;

type Finder = (
  drover: Drover,
  query: { prefix: string; per_page: number },
  options: CallOptions,
) => Promise<string[]>;

const idsOf = (rows: readonly { ID: string }[]): string[] => rows.map(({ ID }) => ID);
const namesOf = (rows: readonly { Name: string }[]): string[] => rows.map(({ Name }) => Name);

/** By what help calls the argument. */
const FINDERS: Dictionary<Finder> = {
  job: async ({ jobs }, ...asked) => idsOf(await jobs.list(...asked)),
  allocation: async ({ allocations }, ...asked) => idsOf(await allocations.list(...asked)),
  node: async ({ nodes }, ...asked) => idsOf(await nodes.list(...asked)),
  evaluation: async ({ evaluations }, ...asked) => idsOf(await evaluations.list(...asked)),
  deployment: async ({ deployments }, ...asked) => idsOf(await deployments.list(...asked)),
  volume: async ({ volumes }, ...asked) => idsOf(await volumes.list(...asked)),
  namespace: async ({ namespaces }, ...asked) => namesOf(await namespaces.list(...asked)),
  pool: async ({ nodePools }, ...asked) => namesOf(await nodePools.list(...asked)),
};

export async function completionsOf(
  commands: CommandTable,
  env: Dictionary<string | undefined>,
): Promise<string[]> {
  const line = (env["COMP_LINE"] ?? "").slice(0, Number(env["COMP_POINT"] ?? Infinity));
  const words = line.trimStart().split(/\s+/).slice(1);
  const typed = words.pop() ?? "";
  const paths = Object.entries(commands).flatMap(([name, listing]) =>
    [name, ...(listing.alias ? [listing.alias] : [])].map((one) => ({ path: one.split(" "), listing })),
  );
  const chosen = paths.find(({ path }) => path.every((word, i) => word === words[i]));
  const candidates = chosen
    ? await within((await chosen.listing.load()).command, words.slice(chosen.path.length), typed, env)
    : paths.flatMap(({ path }) =>
        words.every((word, i) => word === path[i]) ? (path[words.length] ?? []) : [],
      );
  return [...new Set(candidates)].filter((one) => one.startsWith(typed) && SAFE.test(one)).sort();
}

async function within(
  { flags, args }: Command,
  words: readonly string[],
  typed: string,
  env: Dictionary<string | undefined>,
): Promise<string[]> {
  if (typed.startsWith("-"))
    return Object.keys(flags).flatMap((name) => (flags[name]?.help ? `-${name}` : []));
  const takesValue = (word = ""): boolean =>
    word.startsWith("-") && flags[word.replace(/^-+/, "")]?.placeholder !== undefined;
  if (takesValue(words.at(-1))) return [];
  const position = words.filter((word, i) => !word.startsWith("-") && !takesValue(words[i - 1])).length;
  const argument = args[position] ?? args.find((one) => one.endsWith("...")) ?? "";
  const find = FINDERS[argument.replace(/\W/g, "")];
  if (!find) return [];
  const late = new AbortController();
  const cancel = systemClock.after(PATIENCE_MS, () => late.abort());
  try {
    const { connect } = await import("@drover/sdk");
    const { connectionFlags, connectOptionsOf } = await import("../cluster/cluster-command.js");
    const { values } = parseFlags({ ...flags, ...connectionFlags }, words);
    return await find(connect({ ...connectOptionsOf(values), env }), { prefix: typed, per_page: 100 }, late);
  } catch {
    return [];
  } finally {
    cancel();
  }
}

// Rewrites the tables at the end of docs/compatibility.md from the schemas, operations and commands themselves.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { operations } from "@drover/api";
import { Job } from "@drover/model";
import { AgentConfig } from "../packages/agent/lib/config/schema/agent.js";
import { absentCommands } from "../packages/cli/lib/command-line/absent.js";
import { commands } from "../packages/cli/lib/commands.js";

export const PAGE = fileURLToPath(new URL("../docs/compatibility.md", import.meta.url));
const START = "<!-- From here on, the page is written by `npm run inventory`. -->";

const code = (names) => [...new Set(names)].map((name) => `\`${name}\``).join(", ");
const table = (heading, columns, rows) =>
  [
    `## ${heading}`,
    "",
    ...[columns, columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`),
  ].join("\n");

/** A block that can stand in several places has one row, under the first. */
function* blockRows(block, path, seen = new Set()) {
  if (seen.has(block)) return;
  seen.add(block);
  const entries = block.entries.filter(({ hclName, isLabel }) => hclName && !isLabel);
  // A job's vault and secret blocks are refused only in JSON, where each task has its own.
  const fateOf = ({ fate, hclName }) => (["vault", "secret"].includes(hclName) ? undefined : fate);
  const named = (fate) =>
    code(entries.filter((entry) => fateOf(entry) === fate).map(({ hclName }) => hclName));
  yield [path ? code([path]) : "The top", named(undefined), named("ignored"), named("refused")];
  for (const entry of entries)
    if (entry.shape.block && !fateOf(entry))
      yield* blockRows(entry.shape.block, `${path} ${entry.hclName}`.trim(), seen);
}

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) groups.set(key, [...(groups.get(key) ?? []), value]);
  return [...groups];
}

async function lackingFlagsOf({ load }) {
  const isLacking = ([name, flag]) => {
    try {
      return flag.read("1", name, []) && false;
    } catch (error) {
      return error.message.includes("does not support");
    }
  };
  return Object.entries((await load()).command.flags)
    .filter(isLacking)
    .map(([name]) => `-${name}`);
}

export async function page() {
  const fates = ["Block", "Works", "Warns: it has no effect", "Refused"];
  const routes = grouped(
    Object.entries(operations).map(([name, { route }]) => [
      name.split(".")[0],
      `\`${route.replace("/v1", "")}\` ${name.split(".")[1]}`,
    ]),
  );
  const listed = await Promise.all(
    Object.entries(commands).map(async ([name, listing]) => ({ name, lacks: await lackingFlagsOf(listing) })),
  );
  const families = grouped(listed.map((one) => [one.name.includes(" ") ? one.name.split(" ")[0] : "", one]));
  const sections = [
    table("Job blocks", fates, [...blockRows(Job, "job")]),
    table("Agent settings", fates, [...blockRows(AgentConfig, "")]),
    table(
      "Routes",
      ["In the SDK", "Route under `/v1`, and its call"],
      routes.map(([family, all]) => [code([family]), all.join("; ")]),
    ),
    table(
      "Commands",
      ["Family", "Commands", "Flags that are refused"],
      families.map(([family, all]) => [
        family && code([family]),
        code(all.map(({ name }) => name.slice(family.length).trim())),
        code(all.flatMap(({ lacks }) => lacks)),
      ]),
    ),
    table(
      "Absent commands",
      ["Commands", "Why"],
      grouped(Object.entries(absentCommands).map(([name, why]) => [why, name])).map(([why, names]) => [
        code(names),
        why,
      ]),
    ),
  ];
  return `${readFileSync(PAGE, "utf8").split(START)[0]}${[START, ...sections].join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, await page());

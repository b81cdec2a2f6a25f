// Parses every template of the jobs in a folder of API JSON: node scripts/parse-templates.js FOLDER [MALFORMED...]
// MALFORMED names the files that are known to hold a malformed template. It fails if any other does, or one of those does not.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { explain } from "../packages/base/lib/index.js";
import { parseTemplate, TemplateError } from "../packages/template/lib/syntax/index.js";

function templatesIn(file) {
  const { Job } = JSON.parse(readFileSync(file, "utf8"));
  const tasks = (Job.TaskGroups ?? []).flatMap((group) => group.Tasks ?? []);
  return tasks.flatMap((task) => task.Templates ?? []).filter((template) => template.EmbeddedTmpl);
}

function mistakesIn({ EmbeddedTmpl, DestPath, LeftDelim: left, RightDelim: right }) {
  try {
    parseTemplate(EmbeddedTmpl, { delimiters: { left, right } });
    return [];
  } catch (error) {
    if (error instanceof TemplateError) return [`${DestPath}: ${explain(error)}`];
    throw error;
  }
}

const [folder, ...malformed] = process.argv.slice(2);
let [count, surprises] = [0, 0];
for (const name of readdirSync(folder).filter((file) => file.endsWith(".json"))) {
  const templates = templatesIn(join(folder, name));
  const mistakes = templates.flatMap(mistakesIn);
  const asExpected = mistakes.length > 0 === malformed.includes(name);
  count += templates.length - mistakes.length;
  if (!asExpected) surprises++;
  if (!asExpected || mistakes.length > 0)
    console.log([`${asExpected ? "malformed, as known:" : "FAIL"} ${name}`, ...mistakes].join("\n  "));
}
console.log(`${count} templates parse; ${surprises} files are not as expected`);
process.exitCode = surprises > 0 || count === 0 ? 1 : 0;

// recorded/*.txt hold what Nomad 1.11.3 made of each template. scripts/record-templates.js wrote the results.
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "chai";
import { library } from "./functions/library.js";
import { library as sprig } from "./sprig/library.js";
import { parseTemplate, TemplateError } from "./syntax/index.js";
import { BUILT_IN_NAMES, LIBRARY_NAMES } from "./syntax/names.js";
import { settled } from "./testing/index.js";
import { outcomeOf, readRow } from "./testing/rows.js";

/** What drover gives where it knowingly differs. */
const DEPARTURES = new Map([
  // YAML's rules want the second line indented, and Nomad's reader lets that pass.
  [String.raw`{{ parseYAML "a: [1,\n2]" }}`, "error"],
  // Nomad writes the separator as it is, which reads back with spaces after it.
  [String.raw`{{ sprig_list "a\u2028b" | toYAML }}`, String.raw`"- \"a\\Lb\""`],
  // Editors on Windows save files so.
  [String.raw`{{ parseJSON "\ufeff1" }}`, `"1"`],
  // Nomad doubles the last of nothing but connectors.
  [`{{ sprig_camelcase "_" }}`, `"_"`],
  // Nomad sorts the list that it was given as well.
  [`{{ $l := split "," "b,a" }}{{ sprig_sortAlpha $l }} {{ $l }}`, `"[a b] [b a]"`],
]);

/** No row gives text with these. The tests beside them, and render.test.ts, do. */
const UNRECORDED = {
  "are random, and slow":
    "sprig_genCA sprig_genSelfSignedCert sprig_genSignedCert sprig_genSelfSignedCertWithKey sprig_genSignedCertWithKey",
  "depend on the machine": "file plugin sockaddr writeToFile",
  "need more of Consul, or Vault": `caLeaf caRoots connect datacenters exportedServices importedServices node nodes partitions
    peerings pkiCert secret secrets`,
  "are not in Nomad's templates": `sprig_date sprig_date_in_zone sprig_date_modify sprig_dateInZone sprig_dateModify sprig_env
    sprig_expandenv sprig_htmlDate sprig_htmlDateInZone sprig_now sprig_randAlpha sprig_randAlphaNum sprig_randAscii
    sprig_randBytes sprig_randNumeric sprig_uuidv4`,
  "can only fail": "call sprig_fail",
};

const folder = new URL("./recorded/", import.meta.url);
const tables = readdirSync(folder)
  .filter((name) => name.endsWith(".txt"))
  .map((name) => ({
    name,
    rows: readFileSync(new URL(name, folder), "utf8")
      .split("\n")
      .flatMap((line) => readRow(line) ?? []),
  }));

async function ourOutcome({ source, strict, delimiters }) {
  try {
    const { output, missing } = await settled(parseTemplate(source, { delimiters }), {
      errorOnMissingKey: strict,
    });
    return missing.length > 0
      ? `waits for ${missing.map((query) => query.description).join(", ")}`
      : outcomeOf(output);
  } catch (error) {
    return error instanceof TemplateError ? "error" : `crash: ${error.stack}`;
  }
}

describe("templates, beside Nomad", () => {
  for (const { name, rows } of tables) {
    it(`give the same text, error or wait for each row of ${name}`, async () => {
      const differences = [];
      for (const row of rows) {
        const ours = await ourOutcome(row);
        if (ours !== (DEPARTURES.get(row.source) ?? row.outcome))
          differences.push(`${row.source}\n  Nomad:  ${row.outcome}\n  drover: ${ours}`);
      }
      expect(rows).not.to.have.length(0);
      expect(differences.length, `\n${differences.join("\n")}\n`).to.equal(0);
    });
  }

  it("have a row that gives text for every function that is not excused", () => {
    const shown = tables
      .flatMap(({ rows }) => rows)
      .filter(({ source, outcome }) => outcome.startsWith('"') && !source.startsWith("{{ if false }}"))
      .flatMap(({ source, delimiters }) => Array.from(parseTemplate(source, { delimiters }).functions));
    const unshown = [...BUILT_IN_NAMES, ...LIBRARY_NAMES].filter((name) => !shown.includes(name));
    expect(unshown).to.have.members(Object.values(UNRECORDED).join(" ").split(/\s+/));
  });

  it("can call just the functions that the parser knows of", () => {
    expect(Object.keys({ ...library, ...sprig })).to.have.members([...BUILT_IN_NAMES, ...LIBRARY_NAMES]);
  });
});

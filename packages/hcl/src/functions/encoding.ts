import { isUtf8 } from "node:buffer";
import { quote } from "@drover/base";
import { evaluate } from "../evaluation/evaluate.js";
import { Scope } from "../evaluation/scope.js";
import { Fault } from "../fault.js";
import { HclError } from "../problems.js";
import { locationOf, Source } from "../source.js";
import { parseJson } from "../syntax/json.js";
import { asString } from "../values/coerce.js";
import { encodeJson } from "../values/json.js";
import { zip } from "../values/types.js";
import { checkWeight, list, type Value } from "../values/value.js";
import { anyValue, fixed, type Functions } from "./define.js";
import { encodeYaml } from "./yaml-encode.js";

export const encodingFunctions: Functions = {
  base64decode: fixed([asBase64], (bytes) => utf8(bytes, "The decoded data")),
  base64encode: fixed([asString], (text) => Buffer.from(text).toString("base64")),
  csvdecode: fixed([asString], decodeCsv),
  jsondecode: fixed([asString], decodeJson),
  jsonencode: fixed([anyValue], encodeJson),
  urlencode: fixed([asString], (text) =>
    text.replace(/[^\w.~-]/gu, (character) =>
      character === " " ? "+" : Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
    ),
  ),
  yamlencode: fixed([anyValue], encodeYaml),
};

export function asBase64(value: Value): Buffer {
  const text = asString(value).replace(/[\r\n]/g, "");
  if (text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text)) return Buffer.from(text, "base64");
  throw new Fault("This is not valid Base64.");
}

export function utf8(bytes: Buffer, what: string): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new Fault(`${what} is not UTF-8 text.`);
}

function decodeJson(text: string): Value {
  try {
    return evaluate(parseJson(new Source("JSON", text), { trailingCommas: false }), Scope.root());
  } catch (error) {
    const problem = error instanceof HclError ? error.problems[0] : undefined;
    throw problem ? new Fault(`At ${locationOf(problem.span)}: ${problem.message}`) : error;
  }
}

function decodeCsv(text: string): Value {
  const [header, ...rows] = csvRecords(text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"));
  if (!header) throw new Fault("The CSV has no header line.");
  if (new Set(header).size < header.length) throw new Fault("The CSV's header names a column twice.");
  checkWeight(rows.length * header.join().length);
  return list(
    rows.map((row) => {
      if (row.length === header.length) return zip("object", header, row);
      throw new Fault(
        `The CSV's header has ${header.length} fields, but ${quote(row.join())} has ${row.length}.`,
      );
    }),
  );
}

function csvRecords(text: string): string[][] {
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n+|$)/y;
  const records: string[][] = [];
  let record: string[] = [];
  field.lastIndex = /^\n*/.exec(text)?.[0].length ?? 0;
  while (field.lastIndex < text.length || record.length > 0) {
    const [, quoted, bare = "", end] = field.exec(text) ?? [];
    if (end === undefined) throw new Fault(`Record ${records.length + 1} of the CSV has a misplaced quote.`);
    record.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ",") continue;
    records.push(record);
    record = [];
  }
  return records;
}

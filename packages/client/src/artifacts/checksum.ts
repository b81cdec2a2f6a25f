import { createHash } from "node:crypto";
import { posix } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "@drover/base";
import { type Digest, digestOf, type HttpSource, type S3Source } from "@drover/model";
import type { Chunks } from "../files/tree.js";
import type { Download } from "./download.js";
import { contentAt } from "./http.js";

const LIST_LIMIT = { mostBytes: 4 << 20, complaint: "It is larger than 4 MiB." };

/** Gives what passes a file's chunks on, and throws at their end if they are not those that were asked for. */
export async function verifier(
  source: HttpSource | S3Source,
  download: Download,
): Promise<(chunks: Chunks) => Chunks> {
  const { checksum } = source;
  if (!checksum) return (chunks) => chunks;
  const { algorithm, hex } = "hex" in checksum ? checksum : await listed(checksum.listedAt, source, download);
  return async function* (chunks) {
    const hash = createHash(algorithm);
    for await (const chunk of chunks) {
      hash.update(chunk);
      yield chunk;
    }
    const actual = hash.digest("hex");
    if (actual !== hex)
      throw new Error(`Checksums did not match: expected ${algorithm}:${hex}, got ${actual}.`);
  };
}

async function listed(list: URL, source: HttpSource | S3Source, download: Download): Promise<Digest> {
  const headers = source.protocol === "http" && source.url.origin === list.origin ? download.headers : {};
  const lines = await text(contentAt(list, { ...download, headers }, LIST_LIMIT)).catch((cause: unknown) => {
    throw new Error(`Cannot get the checksum file: ${messageOf(cause)}`, { cause });
  });
  const path = source.protocol === "http" ? source.url.pathname : `/${source.key}`;
  const digest = digestFor(lines, posix.join(posix.dirname(path), source.name));
  if (!digest) throw new Error("The checksum file has no line for this file.");
  return digest;
}

/** Reads the lines of GNU's `sha256sum` and its kin, those of BSD's, and a digest that stands alone. */
export function digestFor(list: string, path: string): Digest | undefined {
  const rows = list.split(/[\r\n]/).flatMap((untrimmed) => {
    const line = untrimmed.trim();
    const row =
      /^\w+ ?\((?<name>.*)\) ?= (?<hex>\w+)$/.exec(line) ?? /^(?<hex>\w+)(?:\s+\*?(?<name>.*))?$/s.exec(line);
    const { name = "", hex = "" } = row?.groups ?? {};
    const digest = digestOf(hex);
    return digest ? [{ name, digest }] : [];
  });
  const whole = rows.find(({ name }) => path.endsWith(posix.join("/", name)));
  const isNamesake = ({ name }: { name: string }): boolean => posix.basename(name) === posix.basename(path);
  return (whole ?? rows.find(isNamesake) ?? rows.find(({ name }) => name === "" || name === "-"))?.digest;
}

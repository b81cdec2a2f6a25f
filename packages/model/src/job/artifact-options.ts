// An artifact's options, which its source's query can give too. No error here quotes a value that may be secret.
import { unescape } from "node:querystring";
import { closest, type Dictionary, DroverError, lookUp, quote } from "@drover/base";

export type ArtifactCompression = "gz" | "bz2" | "xz" | "zst";

export interface ArchiveFormat {
  /** Without one, it is a single file. */
  readonly container?: "tar" | "zip";
  readonly compression?: ArtifactCompression;
}

export interface Digest {
  readonly algorithm: string;
  readonly hex: string;
}

export type Checksum = Digest | { readonly listedAt: URL };

/** By extension, the longer before those that they end in. */
const FORMATS: Dictionary<ArchiveFormat> = {
  "tar.gz": { container: "tar", compression: "gz" },
  "tar.bz2": { container: "tar", compression: "bz2" },
  "tar.xz": { container: "tar", compression: "xz" },
  "tar.zst": { container: "tar", compression: "zst" },
  tgz: { container: "tar", compression: "gz" },
  tbz2: { container: "tar", compression: "bz2" },
  txz: { container: "tar", compression: "xz" },
  tzst: { container: "tar", compression: "zst" },
  tar: { container: "tar" },
  zip: { container: "zip" },
  gz: { compression: "gz" },
  bz2: { compression: "bz2" },
  xz: { compression: "xz" },
  zst: { compression: "zst" },
};

const ALGORITHM_BY_DIGITS: Dictionary<string> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };

export class ArtifactOptions {
  /** Each with its text as written, which a signed URL depends on. */
  #unused: { readonly name: string; readonly value: string; readonly text: string }[];
  readonly #known: string[] = [];

  /** `options` win over the query. */
  constructor(query: string, options: Dictionary<string>) {
    const decode = (text: string): string => unescape(text.replaceAll("+", " "));
    const encode = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
    const written = query.split("&").flatMap((text) => {
      const [name = "", ...value] = text.split("=").map(decode);
      return text === "" || Object.hasOwn(options, name) ? [] : [{ name, value: value.join("="), text }];
    });
    const given = Object.entries(options).map(([name, value]) => ({
      name,
      value,
      text: `${encode(name)}=${encode(value)}`,
    }));
    this.#unused = [...written, ...given];
  }

  /** Empty if it is not given. */
  take(name: string): string {
    const found = this.#unused.find((option) => option.name === name);
    this.#unused = this.#unused.filter((option) => option.name !== name);
    this.#known.push(name);
    return found?.value ?? "";
  }

  /** Those that have not been taken, as a query. */
  get rest(): string {
    return this.#unused.map(({ text }) => text).join("&");
  }

  refuseRest(protocol: string): void {
    const [first] = this.#unused;
    if (!first) return;
    const guess = closest(first.name, this.#known);
    // A name that is not a word may be part of a secret.
    const which = /^[a-z_]{1,24}$/.test(first.name) ? `option ${quote(first.name)}` : "such option";
    const advice = guess ? `Did you mean ${quote(guess)}?` : `It has ${this.#known.join(", ")}.`;
    throw new DroverError("invalid", `A source on ${protocol} has no ${which}. ${advice}`);
  }
}

export function archiveFormatOf(option: string, fileName: string): ArchiveFormat | undefined {
  if (/^(false|f|0)$/i.test(option)) return undefined;
  if (option === "") return Object.entries(FORMATS).find(([ending]) => fileName.endsWith(`.${ending}`))?.[1];
  const format = lookUp(FORMATS, option);
  if (format) return format;
  const choices = Object.keys(FORMATS).join(", ");
  throw new DroverError("invalid", `archive must be false or one of ${choices}; ${quote(option)} is not.`);
}

export function readChecksum(option: string): Checksum | undefined {
  if (option === "") return undefined;
  const text = option.trim();
  if (text.startsWith("file:")) {
    const url = text.slice("file:".length);
    if (/^https?:\/\//i.test(url) && URL.canParse(url)) return { listedAt: new URL(url) };
    throw new DroverError("invalid", "A checksum's file: must be followed by an http:// or https:// URL.");
  }
  const digest = digestOf(text.replace(/^\w+:/, ""));
  if (digest && [digest.hex, `${digest.algorithm}:${digest.hex}`].includes(text.toLowerCase())) return digest;
  throw new DroverError(
    "invalid",
    "checksum must be md5:, sha1:, sha256: or sha512: and then 32, 40, 64 or 128 hexadecimal digits, or file:URL.",
  );
}

/** Its length tells its algorithm. */
export function digestOf(hex: string): Digest | undefined {
  const algorithm = lookUp(ALGORITHM_BY_DIGITS, String(hex.length));
  return algorithm && /^[\da-f]+$/i.test(hex) ? { algorithm, hex: hex.toLowerCase() } : undefined;
}

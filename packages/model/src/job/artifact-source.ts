// Reads an artifact's source, in go-getter's notation: [PROTOCOL::]ADDRESS[//SUBFOLDER][?OPTIONS].
// A source may hold secrets, so no error quotes it.
import { posix } from "node:path";
import { unescape } from "node:querystring";
import { type Dictionary, DroverError, quote } from "@drover/base";
import {
  type ArchiveFormat,
  archiveFormatOf,
  ArtifactOptions,
  type Checksum,
  readChecksum,
} from "./artifact-options.js";

export type ArtifactSource = (HttpSource | GitSource | S3Source) & {
  /** The part of the archive or repository that is wanted. Its steps may have `*`. */
  readonly subfolder: readonly string[];
};

/** What is known of a single file, before it is fetched. */
export interface FileSource {
  /** Its name where it comes from. */
  readonly name: string;
  /** Empty to keep its name. */
  readonly saveAs: string;
  readonly archive: ArchiveFormat | undefined;
  readonly checksum: Checksum | undefined;
}

export interface HttpSource extends FileSource {
  readonly protocol: "http";
  readonly url: URL;
}

export interface GitSource {
  readonly protocol: "git";
  readonly url: URL;
  readonly ref: string;
  /** 0 for the whole history. */
  readonly depth: number;
  /** In base64. */
  readonly sshKey: string;
}

export interface S3Source extends FileSource {
  readonly protocol: "s3";
  /** Undefined for AWS's own. */
  readonly endpoint: URL | undefined;
  readonly region: string;
  readonly bucket: string;
  readonly key: string;
  readonly version: string;
  readonly profile: string;
  readonly keys: { readonly AccessKeyId: string; readonly SecretAccessKey: string; readonly Token: string };
}

type Protocol = ArtifactSource["protocol"];

const SCHEMES: Record<Protocol, readonly string[]> = {
  http: ["http", "https"],
  git: ["git", "ssh", "http", "https"],
  s3: ["s3", "http", "https"],
};
const FORCED = /^(\w+)::/;
const SCHEME = /^([a-z][\w+.-]*):\/\//i;
const SCP_ADDRESS = /^([\w.-]+@[\w.-]+):\/?/;
const HOSTED_REPOSITORY =
  /^((?:github\.com|gitlab\.com|bitbucket\.org)\/[^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/;
const AWS_HOST =
  /^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-]([a-z]{2,4}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$/;

function refuse(message: string): never {
  throw new DroverError("invalid", message);
}

/** Needs only the start of the source. */
export function protocolOf(source: string): Protocol {
  const forced = FORCED.exec(source)?.[1];
  const address = source.replace(FORCED, "");
  const scheme = SCHEME.exec(address)?.[1]?.toLowerCase();
  const named = forced ?? scheme ?? detect(address);
  if (named === "file" || scheme === "file" || /^(\.{0,2}\/|file:)/.test(address))
    refuse("source cannot be a file on the node.");
  if (named === undefined) refuse("source must be a URL, or start with git::, s3:: or github.com/.");
  const protocol = named === "https" ? "http" : named;
  if (protocol !== "http" && protocol !== "git" && protocol !== "s3")
    refuse(`source cannot use ${quote(named)}. It can use http, https, git:: and s3::.`);
  if (scheme !== undefined && !SCHEMES[protocol].includes(scheme))
    refuse(
      `A source on ${protocol} cannot use ${quote(scheme)}. It can use ${SCHEMES[protocol].join(", ")}.`,
    );
  return protocol;
}

function detect(address: string): Protocol | undefined {
  if (SCP_ADDRESS.test(address) || HOSTED_REPOSITORY.test(address)) return "git";
  return /^[^/]+\.amazonaws\.com(\.cn)?\//.test(address) ? "s3" : undefined;
}

/** Throws an "invalid" error for one that cannot be fetched. */
export function readArtifactSource(source: string, given: Dictionary<string>, mode: string): ArtifactSource {
  const protocol = protocolOf(source);
  const [, place = "", query = ""] = /^([^?#]*)\??([^#]*)/.exec(source.replace(FORCED, "")) ?? [];
  const options = new ArtifactOptions(query, given);
  const cut = place.indexOf("//", SCHEME.exec(place)?.[0].length);
  const [address, written] = cut < 0 ? [place, ""] : [place.slice(0, cut), place.slice(cut)];
  const [url, implied] = urlOf(protocol, address);
  const subfolder = `${implied}/${unescape(written)}`
    .split("/")
    .filter((step) => step !== "" && step !== ".");
  if (subfolder.includes("..")) refuse('The part of source after // cannot have "..".');

  if (protocol === "git") {
    if (mode === "file" && subfolder.length === 0) {
      subfolder.push(unescape(posix.basename(url.pathname)));
      url.pathname = posix.dirname(url.pathname);
    }
    return { ...gitSource(url, options), subfolder };
  }
  const file = fileSource(url, options);
  if (protocol === "s3") return { ...file, ...s3Place(url, options), subfolder };
  if (!file.archive?.container && (mode === "dir" || subfolder.length > 0))
    refuse(
      `${mode === "dir" ? 'mode "dir"' : "// in source"} needs an archive. Name its kind in the option archive.`,
    );
  url.search = options.rest;
  return { ...file, protocol, url, subfolder };
}

/** With the subfolder that the address itself implies. */
function urlOf(protocol: Protocol, address: string): [URL, string] {
  const parse = (text: string): URL =>
    URL.canParse(text) && new URL(text).host !== "" ? new URL(text) : refuse("source is not a valid URL.");
  if (SCHEME.test(address)) return [parse(address), ""];
  if (protocol === "s3") return [parse(`https://${address}`), ""];
  if (protocol === "git" && SCP_ADDRESS.test(address))
    return [parse(address.replace(SCP_ADDRESS, "ssh://$1/")), ""];
  const [, repository, inner = ""] = (protocol === "git" && HOSTED_REPOSITORY.exec(address)) || [];
  return repository ? [parse(`https://${repository}.git`), inner] : refuse("source is not a valid URL.");
}

function fileSource(url: URL, options: ArtifactOptions): FileSource {
  const name = posix.basename(unescape(url.pathname));
  const saveAs = options.take("filename");
  if (saveAs.split("/").includes("..")) refuse('filename cannot have "..".');
  const archive = archiveFormatOf(options.take("archive"), name);
  return { name, saveAs, archive, checksum: readChecksum(options.take("checksum")) };
}

function gitSource(url: URL, options: ArtifactOptions): GitSource {
  const [ref, depth] = [options.take("ref"), options.take("depth")];
  // A query turns the pluses of base64 into spaces.
  const sshKey = options.take("sshkey").trim().replaceAll(" ", "+");
  options.refuseRest("git");
  const [host = "", user = "", password = ""] = [url.host, url.username, url.password].map((part) =>
    unescape(part),
  );
  if ([host, user].some((part) => part.startsWith("-")) || !/^[\w.:[\]-]+$/.test(host))
    refuse("The host or user in source is not a name.");
  if (/\p{Cc}/u.test(user + password)) refuse("The user or password in source has a control character.");
  if (!url.protocol.startsWith("http") && (password !== "" || !/^[\w.@-]*$/.test(user)))
    refuse("Over ssh, source takes a plain user name and no password. Use the option sshkey.");
  if (/^-|[\s\p{Cc}]/u.test(ref)) refuse(`ref must be a branch, a tag or a commit; ${quote(ref)} is not.`);
  if (!/^\d{0,9}$/.test(depth)) refuse(`depth must be a number of commits; ${quote(depth)} is not.`);
  if (!/^[\w+/=\r\n]*$/.test(sshKey)) refuse("sshkey must be a private key in base64.");
  return { protocol: "git", url, ref, depth: Number(depth), sshKey };
}

function s3Place(url: URL, options: ArtifactOptions): Omit<S3Source, keyof FileSource> {
  const isBucket = url.protocol === "s3:" && !/[.:]/.test(url.host);
  const [aws, hostBucket = isBucket ? url.host : undefined, hostRegion = ""] = AWS_HOST.exec(url.host) ?? [];
  const steps = unescape(url.pathname).split("/").slice(1);
  const bucket = hostBucket ?? steps.shift() ?? "";
  if (!/^\w[\w.-]*$/.test(bucket)) refuse("source does not name a bucket.");
  if (url.username + url.password !== "")
    refuse("For S3, give keys in the options, and not before the host.");
  const region = options.take("region") || hostRegion;
  if (!/^[\w-]*$/.test(region)) refuse(`${quote(region)} is not the name of a region.`);
  const keys = {
    AccessKeyId: options.take("aws_access_key_id"),
    SecretAccessKey: options.take("aws_access_key_secret"),
    Token: options.take("aws_access_token"),
  };
  const [version, profile] = [options.take("version"), options.take("aws_profile")];
  options.refuseRest("s3");
  const origin = `${url.protocol === "http:" ? "http" : "https"}://${url.host}`;
  if (!URL.canParse(origin)) refuse("source is not a valid URL.");
  const endpoint = aws || isBucket ? undefined : new URL(origin);
  return { protocol: "s3", endpoint, region, bucket, key: steps.join("/"), version, profile, keys };
}

/** Without its user, password and query. */
export function showArtifactSource(source: string): string {
  const [, start = "", authority = "", path = ""] =
    /^((?:\w+::)?(?:[\w+.-]+:\/\/)?)([^/?#]*)([^?#]*)/.exec(source) ?? [];
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  // A password with a slash in it looks like a port, and its rest like a path.
  const isDoubtful = start.endsWith("//") && !/^(\[.*\]|[^:]*)(:\d+|:\$\{[\w.-]+\})?$/.test(host);
  return isDoubtful ? `${start}...` : start + host + path;
}

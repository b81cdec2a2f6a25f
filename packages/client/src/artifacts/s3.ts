// Objects, and folders of them, from S3 or a store that speaks its API.
import type { IncomingMessage } from "node:http";
import { unescape } from "node:querystring";
import { text } from "node:stream/consumers";
import { type Clock, messageOf, type World } from "@drover/base";
import type { Artifact, S3Source } from "@drover/model";
import { AwsAccount } from "../aws/account.js";
import { type Credentials, credentialsFrom } from "../aws/credentials.js";
import type { AwsSettings } from "../aws/settings.js";
import { signedHeaders } from "../aws/signing.js";
import { type Chunks, stepsOf, type Tree } from "../files/tree.js";
import { type Download, DOWNLOADED_FILE_MODE } from "./download.js";
import { bodyOf, get } from "./http.js";

const DEFAULT_REGION = "us-east-1";
const NO_LIMIT = { mostBytes: Infinity, complaint: "" };
const REPLY_LIMIT = { mostBytes: 16 << 20, complaint: "S3 answered with more than 16 MiB of text." };
const HOW_TO_SIGN =
  "Give keys in the options, or lend the agent's with set_environment_variables in its artifact block.";
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export class S3 {
  readonly #world: World;
  readonly #settings: AwsSettings;
  /** Kept, so that all downloads share its credentials. */
  readonly #account: AwsAccount;

  constructor(world: World, settings: Omit<AwsSettings, "region">) {
    this.#world = world;
    this.#settings = { ...settings, region: "" };
    this.#account = new AwsAccount(world, this.#settings);
  }

  /** The object that has the source's key, as `open` sees it, or else all those below that key. */
  async *read(
    source: S3Source,
    mode: Artifact["GetterMode"],
    download: Download,
    open: (content: Chunks) => Tree,
  ): Tree {
    const { key, version, archive, checksum } = source;
    const bucket = new Bucket(this.#world.clock, this.#accountFor(source), source, download);
    const isObject = mode === "file" || Boolean(archive ?? checksum) || version !== "";
    const isFolder = key === "" || key.endsWith("/");
    if (isObject && isFolder)
      throw new Error("It names a folder, but its mode or options are those of one object.");
    if (isObject || (mode === "any" && !isFolder)) {
      const response = await bucket.ask(key, version ? { versionId: version } : {}, isObject ? [] : [404]);
      try {
        if (response.statusCode === 200) {
          yield* open(bodyOf(response, NO_LIMIT));
          return;
        }
      } finally {
        response.destroy();
      }
    }
    yield* bucket.folder(isFolder ? key : `${key}/`);
  }

  #accountFor({ profile, endpoint }: S3Source): AwsAccount {
    if (!profile && !endpoint) return this.#account;
    const { env, isMetadataDenied } = this.#settings;
    // A profile that is asked for by name comes before any keys in the environment.
    const keyless = Object.entries(env).filter(
      ([name]) => !/^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|WEB_IDENTITY_TOKEN_FILE)$/.test(name),
    );
    return new AwsAccount(this.#world, {
      ...this.#settings,
      env: profile ? { ...Object.fromEntries(keyless), AWS_PROFILE: profile } : env,
      // Nobody has lent the instance's role, so its token goes to no host that a job names.
      isMetadataDenied: isMetadataDenied || endpoint !== undefined,
    });
  }
}

class Bucket {
  readonly #clock: Clock;
  readonly #account: AwsAccount;
  readonly #source: S3Source;
  readonly #download: Download;
  #region: string;
  /** Why its requests are not signed, once that is known. A public bucket takes them all the same. */
  #whyAnonymous = "";

  constructor(clock: Clock, account: AwsAccount, source: S3Source, download: Download) {
    this.#clock = clock;
    this.#account = account;
    this.#source = source;
    this.#download = download;
    this.#region =
      source.region || download.env.AWS_REGION || download.env.AWS_DEFAULT_REGION || DEFAULT_REGION;
  }

  async *folder(prefix: string): Tree {
    let isEmpty = true;
    for await (const key of this.#keysBelow(prefix)) {
      isEmpty = false;
      const facts = { steps: stepsOf(key.slice(prefix.length)), mode: DOWNLOADED_FILE_MODE };
      if (key.endsWith("/")) yield { kind: "folder", ...facts };
      else yield { kind: "file", content: this.#contentOf(key), ...facts };
    }
    if (isEmpty) throw new Error("The bucket has no object with that key, or below it.");
  }

  /** Throws unless the status is 200 or among `tolerated`. */
  async ask(
    key: string,
    query: Record<string, string>,
    tolerated: readonly number[] = [],
  ): Promise<IncomingMessage> {
    let response = await this.#send(key, query);
    const home = String(response.headers["x-amz-bucket-region"] ?? this.#region);
    if (response.statusCode !== 200 && home !== this.#region && /^[a-z\d-]+$/.test(home)) {
      response.destroy();
      this.#region = home;
      response = await this.#send(key, query);
    }
    const { statusCode = 0 } = response;
    if (statusCode === 200 || tolerated.includes(statusCode)) return response;
    // Only its code, since the rest of a complaint about a signature repeats the key's ID and token.
    const code = /<Code>(\w{1,80})</.exec(await text(bodyOf(response, REPLY_LIMIT)))?.[1] ?? "no reason";
    const why = statusCode === 403 && this.#whyAnonymous ? ` ${this.#whyAnonymous}` : "";
    throw new Error(`S3 answered ${statusCode} (${code}).${why}`);
  }

  async *#contentOf(key: string): Chunks {
    yield* bodyOf(await this.ask(key, {}), NO_LIMIT);
  }

  async *#keysBelow(prefix: string): AsyncIterable<string> {
    let token: string | undefined;
    do {
      const query = {
        "list-type": "2",
        "encoding-type": "url",
        prefix,
        ...(token && { "continuation-token": token }),
      };
      const page = await text(bodyOf(await this.ask("", query), REPLY_LIMIT));
      const isEncoded = textsOf("EncodingType", page).includes("url");
      yield* textsOf("Key", page).map((key) => (isEncoded ? unescape(key.replaceAll("+", " ")) : key));
      [token] = textsOf("NextContinuationToken", page);
    } while (token);
  }

  async #send(key: string, query: Record<string, string>): Promise<IncomingMessage> {
    const { endpoint, bucket } = this.#source;
    const region = this.#region;
    // First, since it has the better words for a profile that is missing.
    const credentials = await this.#credentials();
    const url = new URL(endpoint ?? this.#account.endpoint("s3", region));
    const path = [bucket, ...(key === "" ? [] : key.split("/"))].map(encodeURIComponent).join("/");
    url.pathname = url.pathname.replace(/\/?$/, "/") + path;
    url.search = new URLSearchParams(query).toString().replaceAll("+", "%20");
    const signed =
      credentials &&
      (await signedHeaders(this.#clock, { method: "GET", url }, { service: "s3", region, credentials }));
    return get(url, Object.fromEntries(signed ?? []), this.#download);
  }

  async #credentials(): Promise<Credentials | undefined> {
    const { keys, profile, endpoint } = this.#source;
    if (Object.values(keys).some(Boolean)) return credentialsFrom("The artifact", keys);
    if (this.#whyAnonymous) return undefined;
    return this.#account.credentials.get(this.#download.signal).catch((error: unknown) => {
      const lack = endpoint ? "no AWS credentials for that host" : messageOf(error);
      this.#whyAnonymous = `Downloads have ${lack}. ${HOW_TO_SIGN}`;
      if (profile) throw new Error(this.#whyAnonymous, { cause: error });
      return undefined;
    });
  }
}

/** S3's listings are flat and have no attributes, so they need no parser. */
function textsOf(element: string, xml: string): string[] {
  const decode = (whole: string, name: string): string =>
    name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES[name] ?? whole);
  return Array.from(xml.matchAll(new RegExp(`<${element}>([^<]*)<`, "g")), ([, content = ""]) =>
    content.replace(/&(amp|lt|gt|quot|apos|#\d{1,6}|#x[\dA-Fa-f]{1,5});/g, decode),
  );
}

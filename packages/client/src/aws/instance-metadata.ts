// EC2's instance metadata. It is asked only where the machine says that it is EC2, or at an address given for it.
import type { Clock, Dictionary } from "@drover/base";
import { dmiNames } from "../fingerprint/dmi.js";
import { type Credentials, credentialsFrom } from "./credentials.js";
import { httpUrl } from "./endpoints.js";
import { jsonObject, send } from "./http.js";
import type { AwsSettings } from "./settings.js";

const ROLES = "iam/security-credentials/";

export class InstanceMetadata {
  readonly #clock: Clock;
  readonly #env: Dictionary<string>;
  readonly #dmiFolder: string | undefined;
  readonly #isDenied: boolean;

  constructor(clock: Clock, { env, dmiFolder, isMetadataDenied = false }: AwsSettings) {
    this.#clock = clock;
    this.#env = env;
    this.#dmiFolder = dmiFolder;
    this.#isDenied = isMetadataDenied;
  }

  /** Undefined if it may be asked. */
  get whyNot(): string | undefined {
    if (this.#isDenied) return "fingerprint.allowlist or fingerprint.denylist rules out env_aws";
    if (/^true$/i.test(this.#env.AWS_EC2_METADATA_DISABLED ?? "")) return "AWS_EC2_METADATA_DISABLED is set";
    return this.#env.AWS_ENV_URL || dmiNames("aws", this.#env, this.#dmiFolder)
      ? undefined
      : "this machine is not on EC2";
  }

  async region(signal: AbortSignal): Promise<string> {
    return (await this.#session(signal))("placement/region");
  }

  async credentials(signal: AbortSignal): Promise<Credentials> {
    const read = await this.#session(signal);
    const [role = ""] = (await read(ROLES)).split("\n");
    return credentialsFrom("instance metadata", jsonObject(await read(ROLES + role)));
  }

  /** Version 2 of the protocol, which every instance has. */
  async #session(signal: AbortSignal): Promise<(path: string) => Promise<string>> {
    const root = this.root();
    const ask = async (
      method: "GET" | "PUT",
      path: string,
      headers: Record<string, string>,
    ): Promise<string> => {
      const { status, text } = await send(this.#clock, { method, url: new URL(path, root), headers }, signal);
      if (status === 200) return text.trim();
      if (status === 404 && path.endsWith(ROLES)) throw new Error("this EC2 instance has no IAM role");
      throw new Error(`instance metadata answered ${status} for ${path}`);
    };
    const token = await ask("PUT", "api/token", { "x-aws-ec2-metadata-token-ttl-seconds": "60" });
    return (path) => ask("GET", `meta-data/${path}`, { "x-aws-ec2-metadata-token": token });
  }

  /** Ends in `/latest/`. Throws if it may not be asked. */
  root(): URL {
    const { whyNot } = this;
    if (whyNot) throw new Error(`instance metadata is not asked: ${whyNot}`);
    const name = this.#env.AWS_ENV_URL ? "AWS_ENV_URL" : "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    const isIpv6 = /^ipv6$/i.test(this.#env.AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE ?? "");
    const url = httpUrl(
      name,
      this.#env[name] || (isIpv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254"),
    );
    url.pathname = url.pathname.replace(/(\/latest(\/meta-data)?)?\/?$/, "/latest/");
    return url;
  }
}

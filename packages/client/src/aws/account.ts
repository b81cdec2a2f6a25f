// Who the agent is to AWS, and where it calls. A region or an endpoint, once found, holds until the agent restarts.
import type { World } from "@drover/base";
import { findCredentials } from "./credential-chain.js";
import { CredentialCache } from "./credentials.js";
import { endpointOf } from "./endpoints.js";
import { InstanceMetadata } from "./instance-metadata.js";
import { type Profile, Profiles } from "./profiles.js";
import type { AwsService, AwsSettings } from "./settings.js";

export class AwsAccount {
  readonly credentials: CredentialCache;
  readonly #settings: AwsSettings;
  readonly #metadata: InstanceMetadata;
  #region: string | undefined;
  /** By service and region. */
  readonly #endpoints = new Map<string, URL>();

  constructor(world: World, settings: AwsSettings) {
    const { clock } = world;
    const { env } = settings;
    const metadata = new InstanceMetadata(clock, settings);
    this.#settings = settings;
    this.#metadata = metadata;
    this.credentials = new CredentialCache(world, async (signal) =>
      findCredentials({
        clock,
        env,
        metadata,
        signal,
        profiles: new Profiles(env),
        sts: async () => {
          const region = await this.region(signal);
          return { clock, region, url: this.endpoint("sts", region) };
        },
      }),
    );
  }

  async region(signal: AbortSignal): Promise<string> {
    const { region, env } = this.#settings;
    this.#region ||= region || env.AWS_REGION || env.AWS_DEFAULT_REGION || this.#profile().get("region");
    if (this.#region) return this.#region;
    if (this.#metadata.whyNot)
      throw new Error("no AWS region: set region in the plugin's config, or AWS_REGION");
    return (this.#region = await this.#metadata.region(signal));
  }

  endpoint(service: AwsService, region: string): URL {
    const key = `${service} ${region}`;
    const url = this.#endpoints.get(key) ?? endpointOf(service, region, this.#settings.env, this.#profile());
    this.#endpoints.set(key, url);
    return url;
  }

  #profile(): Profile {
    return new Profiles(this.#settings.env).get();
  }
}

import type { Dictionary } from "@drover/base";

export type AwsService = "ecs" | "s3" | "sts";

export interface AwsSettings {
  /** Empty for the one that AWS's tools would use. */
  readonly region: string;
  /** The agent's whole environment. */
  readonly env: Dictionary<string>;
  /** Whether the client's options rule out EC2's instance metadata. */
  readonly isMetadataDenied?: boolean;
  /** Where the machine's DMI data is, if not where Linux keeps it. */
  readonly dmiFolder?: string | undefined;
}

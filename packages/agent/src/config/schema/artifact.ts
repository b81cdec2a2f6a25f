import { quote } from "@drover/base";
import { about, block, bool, duration, int, parseByteSize, string } from "@drover/model";
import { internals } from "./kinds.js";

/** Zero lifts a limit. */
export const ArtifactLimits = block("artifact", {
  HTTPReadTimeout: duration().default("30m"),
  HTTPMaxSize: string().default("100GB"),
  GitTimeout: duration().default("30m"),
  S3Timeout: duration().default("30m").hcl("s3_timeout"),
  DecompressionSizeLimit: string().default("100GB"),
  DecompressionFileCountLimit: int({ min: 0 }).default(4096),
  /** Lets an artifact have links that lead out of its allocation. */
  DisableArtifactInspection: bool(),
  /** The agent's variables that downloads may use, separated by commas. */
  SetEnvironmentVariables: string(),
  ...internals(
    "disable_filesystem_isolation",
    "filesystem_isolation_extra_paths",
    "gcs_timeout",
    "hg_timeout",
  ),
}).check(function* ({ HTTPMaxSize, DecompressionSizeLimit }) {
  for (const [key, size] of Object.entries({ HTTPMaxSize, DecompressionSizeLimit }))
    if (parseByteSize(size) === undefined) yield about(key, `${quote(size)} is not a size, such as "100GB".`);
});

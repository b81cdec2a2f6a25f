import type { Dictionary } from "@drover/base";
import type { TreeLimits } from "../files/tree.js";

/** One attempt at one artifact. */
export interface Download {
  /** A private folder, which is removed afterwards. */
  readonly staging: string;
  /** What it may use of the agent's. */
  readonly env: Dictionary<string>;
  readonly headers: Dictionary<string>;
  /** Whether any certificate will do. */
  readonly isInsecure: boolean;
  /** On what an archive unpacks to. */
  readonly limits: TreeLimits;
  readonly signal: AbortSignal;
}

/** For a file that comes with no mode. Jobs download programs, and run them as any user. */
export const DOWNLOADED_FILE_MODE = 0o755;

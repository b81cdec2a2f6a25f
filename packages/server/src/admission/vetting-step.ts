import type { Job, SubmitterTokens } from "@drover/model";
import type { ServerContext } from "../context.js";

export interface Vetting {
  /** What its errors begin with. */
  readonly failure: string;
  concerns(job: Job, context: ServerContext): boolean;
  /** Throws to reject the job. It is safe to repeat, and all steps together have `CONSULTATION_MS`. */
  run(job: Job, tokens: SubmitterTokens, context: ServerContext, signal: AbortSignal): Promise<void>;
}

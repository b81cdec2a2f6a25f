import { block, duration, type Infer, oneOf, string } from "../schema/index.js";

export const MOST_DEPENDENCIES = 100;

/** What must be so of another job in the same namespace before this one starts. */
export const Dependency = block("depends_on", {
  Job: string().required(),
  Status: oneOf("complete", "healthy").default("complete"),
  /** From when the wait began. 0 is no limit. */
  Timeout: duration({ min: 0 }),
});
export type Dependency = Infer<typeof Dependency>;

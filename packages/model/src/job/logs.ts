import { block, bool, type Infer, int, obsolete } from "../schema/index.js";

export const Logs = block("logs", {
  MaxFiles: int({ min: 1 }).default(10),
  MaxFileSizeMB: int({ min: 1 }).default(10).hcl("max_file_size"),
  Disabled: bool().default(false).replacesTask(),
  Enabled: obsolete(),
});
export type Logs = Infer<typeof Logs>;

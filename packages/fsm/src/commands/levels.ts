import type { Transaction } from "./command.js";

export const levelCommands = {
  "level.hold"(tx: Transaction, _body: null): null {
    tx.holdLevel(true);
    return null;
  },

  /** Its entry bears the new level, which is what raises it. So a server that lacks that level stops here. */
  "level.raise"(tx: Transaction, _body: null): null {
    tx.holdLevel(false);
    return null;
  },
};

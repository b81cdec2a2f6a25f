// Writes that wait for other programs. Results are kept until a write's deadline, so only these get a long one.

/** For all that one write asks of them together. */
export const CONSULTATION_MS = 30_000;
/** The same for CSI plugins. A cloud can take minutes to copy a disk. */
export const STORAGE_CONSULTATION_MS = 120_000;

/** The leader's status for a write that it has not begun, and wants again with a longer deadline. Users never see it. */
export const NEEDS_PATIENCE = 102;

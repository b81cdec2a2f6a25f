// What keeps a runaway template from taking an agent's time, memory or stack. docs/template-functions.md states them.

const MIB = 1024 * 1024;

/** Of a template, and of what it renders. */
export const MAX_FILE_BYTES = 16 * MIB;

/** Parsing never pauses, so these bound how long it takes. */
export const MAX_TOKENS = 100_000;
export const MAX_DELIMITER_LENGTH = 64;

/** Of blocks and parentheses in a template, and of lists and maps in a value. */
export const MAX_NESTING = 100;

/** Of templates that call each other. */
export const MAX_CALL_DEPTH = 1000;

/** A step is an action, an argument, an element that is looked at, or `BYTES_PER_STEP` of text. */
export const MAX_STEPS = 10_000_000;
/** For an address template, which never pauses. */
export const MAX_STEPS_AT_ONCE = 20_000;
export const BYTES_PER_STEP = 64;
export const STEPS_BETWEEN_PAUSES = 5000;

/** Of all the values that one pass makes, whether or not it keeps them. */
export const MAX_ALLOCATED_BYTES = 128 * MIB;

export const MAX_STRING_BYTES = 4 * MIB;

/** Of one list or map. */
export const MAX_ELEMENTS = 100_000;

/** V8 hashes a longer string by its length alone, so a map of them would be searched from end to end. */
export const MAX_KEY_BYTES = 16_000;

/** The library that reads YAML cannot pause while it puts a document together. */
export const MAX_YAML_BYTES = 128 * 1024;

/** Nor can a pattern's compiler, or one search. That takes the text's length times the pattern's instructions. */
export const MAX_PATTERN_INSTRUCTIONS = 5000;
export const MAX_SEARCH_WORK = 2 * MIB;

/** Each becomes a watch. */
export const MAX_QUERIES = 10_000;

export function inUnits(bytes: number): string {
  return bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes / 1024} KiB`;
}

// What keeps a careless file from exhausting time, memory or the stack. docs/job-files.md states them.

export const MAX_SOURCE_BYTES = 4 * 1024 * 1024;

/** Of blocks, expressions and directives in a file, and of collections in a value. */
export const MAX_DEPTH = 128;

/** Sizes and work are counted in characters. An element, or a step of evaluation, counts as this many. */
export const ELEMENT_WEIGHT = 16;

export const MAX_VALUE_WEIGHT = 16 * 1024 * 1024;

/** For everything evaluated under one root scope. */
export const MAX_WORK = 64 * 1024 * 1024;

/** Of a number's numerator and of its denominator. */
export const MAX_DIGITS = 400;

/** For all the calls in one file. These two are far slower than other work. */
export const MAX_YAML_CHARACTERS = 1024 * 1024;
export const MAX_BCRYPT_COST = 14;

/** This build. A test keeps it equal to the version in package.json. */
export const VERSION = "0.1.0";

/** The Nomad release whose behaviour this build matches; jobs can constrain on it. */
export const NOMAD_VERSION = "1.11.3";

/** The highest feature level that this build supports. Every agent reports it. */
export const FEATURE_LEVEL = 3;

export const SEARCH_CONTEXTS = [
  "jobs",
  "evals",
  "allocs",
  "nodes",
  "node_pools",
  "deployment",
  "scaling_policy",
  "namespaces",
  "vars",
  "plugins",
  "volumes",
  "host_volumes",
] as const;
export type SearchContext = (typeof SEARCH_CONTEXTS)[number];

export interface SearchResults {
  /** The first 20 IDs of each kind. */
  readonly Matches: Partial<Record<SearchContext, readonly string[]>>;
  /** Whether there are more. */
  readonly Truncations: Partial<Record<SearchContext, boolean>>;
}

/** Parts of jobs are found under the context "jobs". */
export type FuzzyKind = SearchContext | "groups" | "tasks" | "services" | "images" | "commands";

export interface FuzzyMatch {
  /** The name that matched. */
  readonly ID: string;
  /** What it is in, from the outside in, and then its own ID if that is not its name. */
  readonly Scope?: readonly string[];
}

export interface FuzzyResults {
  /** The best 100 of each kind. */
  readonly Matches: Partial<Record<FuzzyKind, readonly FuzzyMatch[]>>;
  readonly Truncations: Partial<Record<FuzzyKind, boolean>>;
}

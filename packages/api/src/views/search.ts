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

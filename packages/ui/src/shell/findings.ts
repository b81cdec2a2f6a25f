// From what a search matches to where each match leads.
import { lookUp } from "@drover/base";
import type { FuzzyKind, FuzzyMatch } from "@drover/sdk/browser";
import { shortId } from "../parts/format.js";
import { paths } from "../routing/paths.js";

const MOST_OF_A_KIND = 6;

export interface Finding {
  readonly kind: string;
  readonly name: string;
  readonly detail: string;
  readonly href: string;
}

type Lead = (name: string, scope: readonly string[]) => Omit<Finding, "name">;

const inJob =
  (kind: string): Lead =>
  (_, [namespace = "", id = ""]) => ({
    kind,
    detail: `${id} in ${namespace}`,
    href: paths.job(id, namespace),
  });
const byId =
  (kind: string, to: (id: string) => string): Lead =>
  (id) => ({ kind, detail: "", href: to(id) });

/** In the order in which they are shown. */
const LEADS: Partial<Record<FuzzyKind, Lead>> = {
  jobs: (_, [namespace = "", id = ""]) => ({
    kind: "Job",
    detail: namespace,
    href: paths.job(id, namespace),
  }),
  nodes: (_, [id = ""]) => ({ kind: "Client", detail: shortId(id), href: paths.client(id) }),
  allocs: (_, [, id = ""]) => ({ kind: "Allocation", detail: shortId(id), href: paths.allocation(id) }),
  vars: (path, [namespace = ""]) => ({
    kind: "Variable",
    detail: namespace,
    href: paths.variable(path, namespace),
  }),
  host_volumes: (_, [namespace = "", id = ""]) => ({
    kind: "Volume",
    detail: namespace,
    href: paths.hostVolume(id, namespace),
  }),
  services: inJob("Service"),
  groups: inJob("Group"),
  tasks: inJob("Task"),
  images: inJob("Image"),
  evals: byId("Evaluation", paths.evaluation),
  deployment: byId("Deployment", paths.deployment),
};

type Matches<T> = Partial<Record<string, readonly T[]>>;

/** `byName` is what a fuzzy search gave, and `byPrefix` what a search for the start of an ID did. */
export function findingsIn(byName: Matches<FuzzyMatch>, byPrefix: Matches<string>): Finding[] {
  const first = <T>(matches: Matches<T>, kind: string): readonly T[] =>
    lookUp(matches, kind)?.slice(0, MOST_OF_A_KIND) ?? [];
  return [
    ...Object.entries(LEADS).flatMap(([kind, lead]) =>
      first(byName, kind).map(({ ID, Scope = [] }) => ({ name: ID, ...lead(ID, Scope) })),
    ),
    ...first(byPrefix, "allocs").map((id) => ({
      kind: "Allocation",
      name: id,
      detail: "",
      href: paths.allocation(id),
    })),
    ...first(byPrefix, "nodes").map((id) => ({
      kind: "Client",
      name: id,
      detail: "",
      href: paths.client(id),
    })),
  ];
}

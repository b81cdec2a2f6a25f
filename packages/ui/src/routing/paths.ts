// Where each thing's page is. Those that Nomad has too are spelled as it spells them.
const at = (id: string, namespace: string): string =>
  `${encodeURIComponent(id)}@${encodeURIComponent(namespace)}`;

export const paths = {
  job: (id: string, namespace: string): string => `/ui/jobs/${at(id, namespace)}`,
  deployment: (id: string): string => `/ui/deployments/${id}`,
  evaluation: (id: string): string => `/ui/evaluations/${id}`,
  allocation: (id: string): string => `/ui/allocations/${id}`,
  // A browser would take a task named ".." for a step up.
  task: (id: string, task: string): string =>
    /^\.\.?$/.test(task)
      ? `/ui/allocations/${id}/${task}@`
      : `/ui/allocations/${id}/${encodeURIComponent(task)}`,
  client: (id: string): string => `/ui/clients/${encodeURIComponent(id)}`,
  service: (name: string, namespace: string): string => `/ui/services/${at(name, namespace)}`,
  csiVolume: (id: string, namespace: string): string => `/ui/storage/volumes/csi/${at(id, namespace)}`,
  hostVolume: (id: string, namespace: string): string => `/ui/storage/volumes/host/${at(id, namespace)}`,
  variable: (path: string, namespace: string): string => `/ui/variables/var/${at(path, namespace)}`,
  signIn: "/ui/settings/tokens",
};

export interface Named {
  readonly id: string;
  readonly namespace: string;
}

/** Reads `ID@NAMESPACE`. An ID may hold an @ of its own. */
export function named(text: string, usualNamespace: string): Named {
  const [, id = text, namespace] = /^(.*)@([^@/]*)$/s.exec(text) ?? [];
  return { id: decoded(id), namespace: namespace ? decoded(namespace) : usualNamespace };
}

/** A stray % is taken as it is. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function withQuery(path: string, query: Record<string, string>): string {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""));
  return given.size > 0 ? `${path}?${given.toString()}` : path;
}

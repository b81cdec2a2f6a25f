import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  int,
  parser,
  type Problem,
  string,
  strings,
  unsupported,
} from "../schema/index.js";

const OWN_CGROUP = "A task stays in the cgroup that holds it to its resources.";
const HIGHEST_ID = 2 ** 32 - 1;

/** A task's `config`. Drivers' keys are the same in HCL and JSON. */
export const RawExecConfig = block("config", {
  command: string().required(),
  args: strings(),
  work_dir: string(),
  oom_score_adj: int({ min: 0, max: 1000 }),
  cgroup_v1_override: unsupported().because(OWN_CGROUP),
  cgroup_v2_override: unsupported().because(OWN_CGROUP),
}).check(hasAbsoluteWorkDir);
export type RawExecConfig = Infer<typeof RawExecConfig>;

/** The `config` of its `plugin` block. */
const RawExecSettings = block("config", {
  enabled: bool(),
  no_cgroups: bool(),
  denied_envvars: strings(),
  denied_host_uids: string(),
  denied_host_gids: string(),
}).check(listsDeniedIds);
export type RawExecSettings = Infer<typeof RawExecSettings>;

export const parseRawExecSettings = parser(RawExecSettings);

/** Reads "0,10-15"; undefined if it is malformed. The ranges are not spelt out, since there are billions of IDs. */
export function parseIdRanges(text: string): (readonly [first: number, last: number])[] | undefined {
  const ranges = (text.trim() === "" ? [] : text.split(",")).map((range) => {
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(range) ?? [];
    return [Number(first), Number(last)] as const;
  });
  return ranges.every(([first, last]) => first <= last && last <= HIGHEST_ID) ? ranges : undefined;
}

export function* listsDeniedIds(
  settings: Record<"denied_host_uids" | "denied_host_gids", string>,
): Iterable<Problem> {
  for (const key of ["denied_host_uids", "denied_host_gids"] as const) {
    if (!parseIdRanges(settings[key]))
      yield about(key, `${key} must list IDs and ranges, as in "0,10-15", not ${quote(settings[key])}.`);
  }
}

/** The client fills in a `${...}`, and checks again. */
export function* hasAbsoluteWorkDir({ work_dir }: { work_dir: string }): Iterable<Problem> {
  if (!/^($|\/|\$\{)/.test(work_dir)) yield about("work_dir", "work_dir must be an absolute path.");
}

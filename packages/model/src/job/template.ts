// A file that the client renders for a task, and keeps current.
import { constants } from "node:os";
import { posix } from "node:path";
import { type Duration, formatDuration, quote, seconds } from "@drover/base";
import {
  about,
  block,
  bool,
  type Context,
  duration,
  type Infer,
  int,
  one,
  oneOf,
  type Problem,
  string,
  strings,
} from "../schema/index.js";

const HIGHEST_ID = 2 ** 32 - 2;

const warning = (key: string, message: string): Problem => ({ path: [key], message, isWarning: true });

/** How long its data must be still before a template is rendered again, and how long that is waited for. */
export const Wait = block("wait", { Min: duration().optional(), Max: duration().optional() }).check(
  waitsInOrder,
);
export type Wait = Infer<typeof Wait>;

export function* waitsInOrder({ Min, Max }: Record<"Min" | "Max", Duration | null>): Iterable<string> {
  if (Min && Max && Min > Max)
    yield `wait min ${formatDuration(Min)} is greater than max ${formatDuration(Max)}.`;
}

const ChangeScript = block("change_script", {
  Command: string().required(),
  Args: strings(),
  Timeout: duration().default("5s").zeroMeansUnset().spelledAs(seconds(5)),
  FailOnError: bool(),
});
export type ChangeScript = Infer<typeof ChangeScript>;

export const Template = block("template", {
  /** These two are from the task's folder, and are interpolated. */
  SourcePath: string().hcl("source"),
  DestPath: string().required().hcl("destination"),
  EmbeddedTmpl: string().hcl("data"),
  ChangeMode: oneOf("noop", "restart", "signal", "script").default("restart").spelledAs("restart"),
  ChangeSignal: string().rewritten(signalOf),
  ChangeScript: one(ChangeScript),
  /** A change reaches the group's allocations by turns, within its `update` block. Nomad has no such field. */
  Rolling: bool().optional(),
  Once: bool().default(false),
  Splay: duration().default("5s").spelledAs(seconds(5)),
  Perms: string().default("0644").spelledAs("0644"),
  /** Unset or negative, each is the agent's. */
  Uid: int({ max: HIGHEST_ID }).optional(),
  Gid: int({ max: HIGHEST_ID }).optional(),
  LeftDelim: string().default("{{").hcl("left_delimiter"),
  RightDelim: string().default("}}").hcl("right_delimiter"),
  Envvars: bool().default(false).hcl("env"),
  VaultGrace: duration().default(0).ignored().because("It has none in Nomad either."),
  Wait: one(Wait),
  ErrMissingKey: bool().hcl("error_on_missing_key"),
}).check(
  function* hasOneText({ SourcePath, EmbeddedTmpl }) {
    if (SourcePath === "" && EmbeddedTmpl === "")
      yield "Must specify a source path or have an embedded template: set source or data.";
    if (SourcePath !== "" && EmbeddedTmpl !== "") yield "A template cannot have both source and data.";
  },
  function* staysInside({ DestPath, SourcePath }) {
    if ((DestPath + SourcePath).includes("\0")) yield "A path cannot have a null character.";
    if (posix.join("task", DestPath).split("/")[0] === "..")
      yield about("DestPath", "destination escapes allocation directory.");
  },
  function* hasPermissions({ Perms }) {
    if (!/^0*[0-7]{1,4}$/.test(Perms))
      yield about("Perms", `perms must be in octal, such as "644"; ${quote(Perms)} is not.`);
    else if (parseInt(Perms, 8) > 0o777)
      yield warning("Perms", "Only the last three digits of perms have an effect.");
  },
  function* knowsItsSignal({ ChangeMode, ChangeSignal, Envvars }) {
    if (ChangeMode !== "signal") {
      if (ChangeSignal !== "")
        yield warning("ChangeSignal", 'change_signal has no effect without change_mode = "signal".');
      return;
    }
    if (Envvars) yield about("ChangeMode", "cannot use signals with env var templates.");
    if (!Object.hasOwn(constants.signals, ChangeSignal))
      yield about("ChangeSignal", `change_signal ${quote(ChangeSignal)} is not a signal, such as "SIGHUP".`);
  },
  function* knowsItsScript({ ChangeMode, ChangeScript: script }) {
    if (ChangeMode === "script" && !script)
      yield about("ChangeMode", 'change_mode "script" needs a change_script block.');
    if (ChangeMode !== "script" && script)
      yield warning("ChangeScript", 'change_script has no effect without change_mode = "script".');
  },
  function* hasSomethingToRoll({ Rolling, ChangeMode, Once }) {
    if (Rolling && Once) yield about("Rolling", "A template that is rendered once has no changes to roll.");
    if (Rolling && ChangeMode === "noop")
      yield about("Rolling", 'rolling needs a change_mode of "restart", "signal" or "script".');
  },
);
export type Template = Infer<typeof Template>;

function signalOf(context: Context): string {
  const { ChangeMode, ChangeSignal } = context.enclosing("template");
  if (typeof ChangeSignal === "string" && ChangeSignal !== "") return ChangeSignal.toUpperCase();
  return ChangeMode === "signal" ? "SIGHUP" : "";
}

export function hasRollingTemplates({ Templates }: { readonly Templates: readonly Template[] }): boolean {
  return Templates.some(({ Rolling }) => Rolling);
}

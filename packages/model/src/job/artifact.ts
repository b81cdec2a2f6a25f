// Something that the client downloads for a task before its first run.
import { posix } from "node:path";
import { type Dictionary, hasCode } from "@drover/base";
import {
  about,
  block,
  bool,
  type Context,
  type Infer,
  oneOf,
  type Problem,
  string,
  stringMap,
} from "../schema/index.js";
import { protocolOf, readArtifactSource } from "./artifact-source.js";

export * from "./artifact-options.js";
export * from "./artifact-source.js";

export const Artifact = block("artifact", {
  GetterSource: string().required().hcl("source"),
  GetterOptions: stringMap().hcl("options"),
  GetterHeaders: stringMap().hcl("headers"),
  GetterMode: oneOf("any", "file", "dir").default("any").zeroMeansUnset().hcl("mode"),
  GetterInsecure: bool().default(false).hcl("insecure"),
  /** From the task's folder. Empty is that folder itself. */
  RelativeDest: string().default(defaultDestination).keepsEmpty().hcl("destination"),
  /** To the task's user. */
  Chown: bool(),
}).check(
  function* canBeFetched({ GetterSource, GetterOptions, GetterHeaders, GetterMode }): Iterable<Problem> {
    if (GetterSource === "") return;
    try {
      const protocol = judgeSource(GetterSource, GetterOptions, GetterMode);
      if (protocol && protocol !== "http" && Object.keys(GetterHeaders).length > 0)
        yield { ...about("GetterHeaders", `headers have no effect with ${protocol}.`), isWarning: true };
    } catch (error) {
      if (!hasCode(error, "invalid")) throw error;
      yield about("GetterSource", error.message);
    }
  },
  function* hasSoundHeaders({ GetterHeaders }) {
    const isSound = ([name, value]: [string, string]): boolean =>
      /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value);
    // The text is not shown, since even a name may be a whole header, with its secret.
    if (!Object.entries(GetterHeaders).every(isSound))
      yield about(
        "GetterHeaders",
        "A header's name must be one word, and its value one line of Latin-1 text.",
      );
  },
  function* staysInside({ RelativeDest }) {
    if (RelativeDest.includes("\0")) yield about("RelativeDest", "destination cannot have a null character.");
    if (posix.join("task", RelativeDest).split("/")[0] === "..")
      yield about("RelativeDest", "destination escapes allocation directory.");
  },
);
export type Artifact = Infer<typeof Artifact>;

function defaultDestination(context: Context): string {
  const { GetterMode, GetterSource } = context.enclosing("artifact");
  if (GetterMode !== "file" || typeof GetterSource !== "string") return "local/";
  // The path alone, since the rest may hold secrets.
  return `local/${posix.basename(GetterSource.replace(/^.*?:\/\/[^/?#]*|[?#].*/gs, ""))}`;
}

/** As far as it can be before the node has filled in its `${...}`. Throws if it is bad. */
function judgeSource(source: string, options: Dictionary<string>, mode: string): string | undefined {
  const isSettled = (text: string): boolean => !text.includes("${");
  if (!isSettled(source)) return /^[\w+]+:[:/]|^\.{0,2}\//.test(source) ? protocolOf(source) : undefined;
  const settled = Object.entries(options).filter(([, value]) => isSettled(value));
  // An `archive` that is yet to be filled in may be of any kind.
  const assumed: Dictionary<string> = isSettled(options.archive ?? "") ? {} : { archive: "tar" };
  return readArtifactSource(source, { ...Object.fromEntries(settled), ...assumed }, mode).protocol;
}

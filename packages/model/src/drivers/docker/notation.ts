// The small languages inside a docker task's strings. Each reader gives undefined for text that is not in its own.

export interface ImageReference {
  /** A host, with its port if it has one. Empty for Docker Hub. */
  readonly registry: string;
  /** With the registry, as it was written. */
  readonly repository: string;
  /** A digest if there is one, or else a tag. */
  readonly version: string;
  /** What the daemon knows it by. */
  readonly name: string;
}

const LONGEST_IMAGE = 1024;
const HOST = /^(?:[a-z\d][a-z\d.-]*|\[[a-f\d:]+\])(?::\d+)?$/i;
const PATH_STEP = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;
const PARTS = /^(.+?)(?::(\w[\w.-]{0,127}))?(?:@([a-z][a-z\d+._-]*:[a-fA-F\d]{32,}))?$/;

export function readImage(text: string): ImageReference | undefined {
  if (text.length > LONGEST_IMAGE) return undefined;
  const [, repository = "", tag = "latest", digest] = PARTS.exec(text.replace(/^https:\/\//, "")) ?? [];
  const [first = "", ...rest] = repository.split("/");
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  if (!(hasRegistry ? HOST : PATH_STEP).test(first) || !rest.every((step) => PATH_STEP.test(step)))
    return undefined;
  return {
    registry: hasRegistry ? first : "",
    repository,
    version: digest ?? tag,
    name: digest ? `${repository}@${digest}` : `${repository}:${tag}`,
  };
}

/** `source:target` or `source:target:option,option`. */
export function readVolume(text: string): { source: string; target: string; options: string[] } | undefined {
  const [source, target, options, ...excess] = text.split(":");
  if (!source || !target || excess.length > 0) return undefined;
  return { source, target, options: options ? options.split(",") : [] };
}

/** `limit` or `soft:hard`, where -1 is no limit. */
export function readUlimit(text: string): { soft: number; hard: number } | undefined {
  const [, soft, hard = soft] = /^(-1|\d{1,15})(?::(-1|\d{1,15}))?$/.exec(text) ?? [];
  return soft === undefined ? undefined : { soft: Number(soft), hard: Number(hard) };
}

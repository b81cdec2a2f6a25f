// The variables in what a template with `env = true` renders. Errors give a line and never its text, which may be secret.
import { decodeText, DroverError } from "@drover/base";

/** More than any system passes to a program. */
const MOST_BYTES = 2 << 20;
const NAME = /^(?:export[ \t]+)?([A-Za-z_][\w./]*)$/;
/** Text in double quotes, text in single quotes, a comment, or plain text. */
const PART = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'|#.*|[^"'#]+/gsy;

/** Throws an "invalid" error at the first line that is wrong. */
export function parseEnvFile(content: Uint8Array): Map<string, string> {
  if (content.length > MOST_BYTES)
    throw new DroverError("invalid", `it is larger than ${MOST_BYTES >> 20} MiB`);
  const { text, lossy } = decodeText(content);
  if (lossy) throw new DroverError("invalid", "it is not text in UTF-8");
  const variables = new Map<string, string>();
  for (const [i, line] of text.split(/\r\n?|\n/).entries()) {
    const refuse = (reason: string): never => {
      throw new DroverError("invalid", `error on line ${i + 1}: ${reason}`);
    };
    const trimmed = line.trim();
    if (trimmed === "" || trimmed.startsWith("#")) continue;
    const equals = trimmed.indexOf("=");
    if (equals < 0) refuse("missing =");
    const [, name = refuse('a name has letters, digits, "_", "." and "/", and starts with a letter or "_"')] =
      NAME.exec(trimmed.slice(0, equals).trimEnd()) ?? [];
    variables.set(name, valueOf(trimmed.slice(equals + 1).trimStart(), refuse));
  }
  return variables;
}

function valueOf(written: string, refuse: (reason: string) => never): string {
  if (/(?![\t\x7f-\x9f])\p{Cc}/u.test(written))
    refuse("a control character must be escaped, in double quotes");
  const parts = written.match(PART) ?? [];
  const unread = written.slice(parts.join("").length);
  if (unread !== "") refuse(`unmatched ${unread.charAt(0)}`);
  const kept = parts.filter((part) => !part.startsWith("#"));
  const unquoted = kept.map((part, i) => {
    if (part.startsWith('"')) return unescaped(part) ?? refuse("invalid escape sequence");
    if (part.startsWith("'")) return part.slice(1, -1);
    return i === kept.length - 1 ? part.trimEnd() : part;
  });
  return unquoted.join("");
}

/** The escapes are JSON's, less those that no program could be given. */
function unescaped(quoted: string): string | undefined {
  try {
    const text = JSON.parse(quoted.replaceAll("\t", "\\t")) as string;
    return /[\0\p{Surrogate}]/u.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

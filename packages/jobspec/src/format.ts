import { decodeText, DroverError } from "@drover/base";
import { layOut, Source } from "@drover/hcl";

/** A file's text, laid out, with the line ends that it mostly had. Throws an "invalid" error if it is not HCL2. */
export function formatFile({ name, bytes }: { name: string; bytes: Uint8Array }): {
  text: string;
  isChanged: boolean;
} {
  const source = new Source(name, bytes);
  const text = layOut(source);
  if (source.lossy && text !== source.text)
    throw new DroverError("invalid", `${name} is not UTF-8, so rewriting it would lose some of its text.`);
  const countOf = (end: string): number => decodeText(bytes).text.split(end).length - 1;
  return {
    text: 2 * countOf("\r\n") > countOf("\n") ? text.replaceAll("\n", "\r\n") : text,
    isChanged: text !== source.text,
  };
}

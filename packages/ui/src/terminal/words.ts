/** Splits a command as a shell would, at spaces outside quotes. Nothing is expanded. */
export function wordsOf(line: string): string[] {
  const part = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|\S/gs;
  return (line.match(new RegExp(`(?:${part.source})+`, "gs")) ?? []).map((word) =>
    word.replace(
      part,
      (whole, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? whole,
    ),
  );
}

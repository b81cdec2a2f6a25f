/** Reads sizes such as `512`, `100GB` and `1.5 MiB`. */
export function parseByteSize(text: string): number | undefined {
  const [, count, prefix = "", binary] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgtpe])(i)?)?b?$/.exec(text.toLowerCase()) ?? [];
  if (count === undefined) return undefined;
  return Math.floor(Number(count) * (binary ? 1024 : 1000) ** (prefix ? "kmgtpe".indexOf(prefix) + 1 : 0));
}

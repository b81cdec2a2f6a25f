const WINDOW = 256;

/** Splits text into characters as a reader sees them: an accented letter or a joined emoji is one. */
export function characters(text: string): string[] {
  if (/^[\t\n -~]*$/.test(text)) return text.split("");
  const segmenter = new Intl.Segmenter();
  const found: string[] = [];
  // Each segment carries a copy of its input, so a long text goes in a window at a time.
  for (let start = 0; start < text.length;) {
    const cut = start + WINDOW;
    const end = (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut + 1 : cut;
    const segments = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    if (end < text.length && segments.length > 1) segments.pop();
    found.push(...segments);
    start += segments.join("").length;
  }
  return found;
}

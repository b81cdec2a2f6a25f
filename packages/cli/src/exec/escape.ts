const DOT = ".".charCodeAt(0);
const LINE_ENDS = Buffer.from("\r\n");

/** As in ssh: at the start of a line, `escape` and a dot hang up, and `escape` twice stands for itself. */
export async function* untilEscape(
  keys: AsyncIterable<Uint8Array>,
  escape: string,
  hangUp: () => void,
): AsyncIterable<Uint8Array> {
  const mark = escape.charCodeAt(0);
  let place: "line start" | "after mark" | "within line" = "line start";
  for await (const chunk of keys) {
    const passed: number[] = [];
    for (const key of chunk) {
      if (place === "line start" && key === mark) {
        place = "after mark";
        continue;
      }
      if (place === "after mark" && key === DOT) {
        yield Uint8Array.from(passed);
        return hangUp();
      }
      if (place === "after mark" && key !== mark) passed.push(mark);
      passed.push(key);
      place = LINE_ENDS.includes(key) ? "line start" : "within line";
    }
    yield Uint8Array.from(passed);
  }
}

import type { StreamFrame } from "@drover/api";
import { DroverError } from "@drover/base";

/** The bytes in a stream of frames: flat JSON objects, with or without line ends between them. */
export async function* unframe(
  body: AsyncIterable<Uint8Array>,
  onLoss?: () => void,
  decode = (base64: string): Uint8Array => Buffer.from(base64, "base64"),
): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder();
  let pending = "";
  for await (const chunk of body) {
    pending += decoder.decode(chunk, { stream: true });
    let taken = 0;
    // A file's name may hold braces, so strings are stepped over whole.
    for (const [frame] of pending.matchAll(/\s*\{[^"}]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"}]*)*\}/gy)) {
      taken += frame.length;
      const { Data, FileEvent } = JSON.parse(frame) as StreamFrame;
      if (FileEvent) onLoss?.();
      if (Data) yield decode(Data);
    }
    pending = pending.slice(taken);
  }
  if (pending.trim() !== "")
    throw new DroverError("unavailable", "The stream ended in the middle of a frame.");
}

const MOST_KEYS_PER_CHUNK = 512;

/** A sorted set of strings, in chunks so that an insertion moves few of them. No chunk is empty. */
export class SortedKeys {
  readonly #chunks: string[][] = [];

  /** The key must be absent. */
  add(key: string): void {
    const at = this.#chunkFor(key);
    const chunk = this.#chunks[at];
    if (chunk === undefined) return void this.#chunks.push([key]);
    chunk.splice(positionIn(chunk, key), 0, key);
    if (chunk.length > MOST_KEYS_PER_CHUNK) this.#chunks.splice(at + 1, 0, chunk.splice(chunk.length >> 1));
  }

  /** The key must be present. */
  delete(key: string): void {
    const at = this.#chunkFor(key);
    const chunk = this.#chunks[at] as string[];
    chunk.splice(positionIn(chunk, key), 1);
    if (chunk.length === 0) this.#chunks.splice(at, 1);
  }

  /** Every key that is not before `first`, in order. The set must not change meanwhile. */
  *from(first: string): Iterable<string> {
    const start = this.#chunkFor(first);
    for (let at = start; at < this.#chunks.length; at++) {
      const chunk = this.#chunks[at] as string[];
      for (let i = at === start ? positionIn(chunk, first) : 0; i < chunk.length; i++)
        yield chunk[i] as string;
    }
  }

  /** The first chunk that ends at or after the key, or else the last. */
  #chunkFor(key: string): number {
    const chunks = this.#chunks;
    return partitionPoint(chunks.length - 1, (i) => (chunks[i]?.at(-1) as string) < key);
  }
}

function positionIn(chunk: readonly string[], key: string): number {
  return partitionPoint(chunk.length, (i) => (chunk[i] as string) < key);
}

/** The first position below `length` that is not `isBefore`, or else `length`. */
function partitionPoint(length: number, isBefore: (position: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

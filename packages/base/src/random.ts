export interface Random {
  /** Uniform in [0, 1). */
  float(): number;
  /** In the shape of a UUID, as every record's ID is. */
  uuid(): string;
  /** Fit for keys and nonces, unless the source is seeded. */
  bytes(length: number): Uint8Array;
}

/** Uniform in [0, bound). */
export function randomBelow(random: Random, bound: number): number {
  return Math.floor(random.float() * bound);
}

/** With `most`, only so many are drawn. */
export function shuffled<T>(random: Random, items: Iterable<T>, most = Infinity): T[] {
  const result = [...items];
  const left = Math.max(0, result.length - most);
  for (let i = result.length - 1; i >= Math.max(1, left); i--) {
    const j = randomBelow(random, i + 1);
    [result[i], result[j]] = [result[j] as T, result[i] as T];
  }
  return result.slice(left);
}

/** Gives the same sequence for the same seed, on every platform. Not for secrets. */
export function seededRandom(seed: string | number): Random {
  const next = sfc32(String(seed));
  const bytes = Buffer.alloc(16);
  return {
    float: () => next() / 2 ** 32,
    bytes: (length) => Uint8Array.from({ length }, next),
    uuid() {
      for (let offset = 0; offset < 16; offset += 4) bytes.writeUInt32BE(next(), offset);
      const hex = bytes.toString("hex");
      // `join` gives one flat string; concatenation would keep every piece alive.
      return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join(
        "-",
      );
    },
  };
}

/** Chris Doty-Humphrey's Small Fast Counting generator, with the seed stirred into all 128 bits. */
function sfc32(seed: string): () => number {
  let [a, b, c, counter] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1];
  const next = (): number => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let i = 0; i < seed.length; i++) {
    a ^= Math.imul(seed.charCodeAt(i), 0x85ebca6b);
    next();
  }
  for (let i = 0; i < 16; i++) next();
  return next;
}

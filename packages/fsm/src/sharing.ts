// Decoding gives each record its own copy of what thousands have in common. Sharing changes no value, and saves most of
// an allocation's memory.

export type Sharer = <T>(fresh: T) => T;

type Parts = Record<string, unknown>;

/**
 * Gives a value equal to `fresh`, made as far as can be of the parts of `model`. It changes `fresh` in place, so that
 * must have just been decoded.
 */
export function sharing<T>(fresh: T, model: unknown): T {
  if (typeof fresh !== "object" || typeof model !== "object" || fresh === null || model === null)
    return fresh === model ? (model as T) : fresh;
  if (ArrayBuffer.isView(fresh) || ArrayBuffer.isView(model)) return fresh;
  if (Array.isArray(fresh) !== Array.isArray(model)) return fresh;
  const [own, other] = [fresh as Parts, model as Parts];
  const [keys, otherKeys] = [Object.keys(own), Object.keys(other)];
  let isSame = keys.length === otherKeys.length;
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i] as string;
    if (key !== otherKeys[i]) {
      isSame = false;
      continue;
    }
    const part = other[key];
    if (sharing(own[key], part) !== part) isSame = false;
    else if (typeof part !== "number") own[key] = part;
  }
  return isSame ? (model as T) : fresh;
}

/** Gives a function that does so for each value that it is given, with the one before as the model. */
export function sharer(): Sharer {
  let last: unknown;
  return <T>(fresh: T): T => (last = sharing(fresh, last));
}

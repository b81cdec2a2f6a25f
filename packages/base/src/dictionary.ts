// Maps keyed by users' text are plain objects, as in JSON, so `__proto__` and `constructor` are keys
// like any other. Build them with `Object.fromEntries`, spread or `setEntry`; read them with `lookUp`.

export type Dictionary<T> = { readonly [key: string]: T };

export function lookUp<T>(dictionary: Dictionary<T> | null | undefined, key: string): T | undefined {
  return dictionary && Object.hasOwn(dictionary, key) ? dictionary[key] : undefined;
}

export function setEntry<T>(dictionary: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") dictionary[key] = value;
  else
    Object.defineProperty(dictionary, key, { value, enumerable: true, writable: true, configurable: true });
}

export function mapValues<T, U>(dictionary: Dictionary<T>, map: (value: T, key: string) => U): Dictionary<U> {
  const result: Record<string, U> = {};
  for (const key of Object.keys(dictionary)) setEntry(result, key, map(dictionary[key] as T, key));
  return result;
}

export function isDictionary(value: unknown): value is Dictionary<unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// What several policies grant on names and patterns, merged.
import { compareText } from "@drover/base";

export interface Grant<C> {
  readonly pattern: string;
  /** Empty if any policy denies. */
  readonly capabilities: ReadonlySet<C>;
  readonly isDenial: boolean;
}

export type Rule<C> = readonly [pattern: string, capabilities: readonly (C | "deny")[] | null];

/** Rules with one pattern add up. For a name, only the closest pattern counts. */
export class Grants<C extends string> {
  readonly #byPattern = new Map<string, Grant<C>>();
  /** The closest first. Among equals Nomad takes the last in order of text, and policies are written to that. */
  readonly #wildcards: readonly Grant<C>[];

  /** `complete` adds what follows from the capabilities that are named. */
  constructor(rules: readonly Rule<C>[], complete: (named: Set<C>) => Set<C> = (named) => named) {
    const merged = new Map<string, Set<C | "deny">>();
    for (const [pattern, capabilities] of rules)
      merged.set(pattern, new Set([...(merged.get(pattern) ?? []), ...(capabilities ?? [])]));
    for (const [pattern, named] of merged) {
      const isDenial = named.has("deny");
      const capabilities = isDenial ? new Set<C>() : complete(named as Set<C>);
      this.#byPattern.set(pattern, { pattern, capabilities, isDenial });
    }
    this.#wildcards = this.all
      .filter(({ pattern }) => pattern.includes("*"))
      .sort((a, b) => spelled(b.pattern) - spelled(a.pattern) || compareText(b.pattern, a.pattern));
  }

  get all(): Grant<C>[] {
    return [...this.#byPattern.values()];
  }

  closestTo(name: string): Grant<C> | undefined {
    return this.#byPattern.get(name) ?? this.#wildcards.find(({ pattern }) => matches(pattern, name));
  }

  allows(name: string, capability: C): boolean {
    return this.closestTo(name)?.capabilities.has(capability) ?? false;
  }

  /** Whether there may be a name for which it does. */
  allowsSome(capability: C): boolean {
    for (const { capabilities } of this.#byPattern.values()) if (capabilities.has(capability)) return true;
    return false;
  }
}

/** `*` stands for any text. It never backtracks. */
export function matches(pattern: string, name: string): boolean {
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop();
  if (tail === undefined) return name === head;
  if (!name.startsWith(head)) return false;
  let at = head.length;
  for (const part of middle) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.length - tail.length >= at && name.endsWith(tail);
}

/** How many characters of a name it leaves to no wildcard. */
function spelled(pattern: string): number {
  return pattern.replaceAll("*", "").length;
}

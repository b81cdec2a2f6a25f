/** Our own bug, never the result of bad input. */
export class InvariantViolation extends Error {
  override readonly name = "InvariantViolation";
}

export function invariant(holds: unknown, rule: string, details?: object): asserts holds {
  if (holds) return;
  throw new InvariantViolation(`Broken invariant: ${rule}${details ? ` ${JSON.stringify(details)}` : ""}`);
}

/** Returns a value that, by `rule`, must be there. */
export function present<T>(value: T | null | undefined, rule: string): T {
  invariant(value !== null && value !== undefined, rule);
  return value;
}

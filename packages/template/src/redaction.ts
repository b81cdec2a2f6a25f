// Keeps secrets out of an error, which anyone who can read the job will see.

const LONGEST_TEXT = 1000;
/** A template may have cut a secret up, as `parseJSON` does. A stretch of this length is taken to be from one. */
const TELLING_LENGTH = 8;
/** The search cannot pause, so with more than this to look through, all is hidden. */
const MOST_SECRET_LENGTH = 1024 * 1024;
const MARK = "[redacted]";

/** The start of `text`, without the secrets or any telling part of one. */
export function redacted(text: string, secrets: readonly string[]): string {
  if (secrets.reduce((sum, { length }) => sum + length, 0) > MOST_SECRET_LENGTH) return MARK;
  const spellings = secrets.flatMap((secret) => [secret, secret.trim(), JSON.stringify(secret).slice(1, -1)]);
  const parts = partsOf(text.slice(0, LONGEST_TEXT + TELLING_LENGTH));
  // Secrets may overlap, so all are found before any is replaced.
  const hidden = new Uint8Array(LONGEST_TEXT);
  for (const secret of new Set(spellings.filter(Boolean))) {
    const length = Math.min(secret.length, TELLING_LENGTH);
    for (let from = 0; from + length <= secret.length; from++) {
      const part = secret.slice(from, from + length);
      for (const at of parts.get(part) ?? []) hidden.fill(1, at, at + length);
      parts.delete(part);
    }
  }
  const shown = (one: string, at: number): string => (!hidden[at] ? one : hidden[at - 1] ? "" : MARK);
  return text.slice(0, LONGEST_TEXT).replace(/[^]/g, shown);
}

/** Each stretch of up to the telling length, with the places where it starts. */
function partsOf(text: string): Map<string, number[]> {
  const parts = new Map<string, number[]>();
  for (let at = 0; at < text.length; at++) {
    for (let length = 1; length <= TELLING_LENGTH; length++) {
      const part = text.slice(at, at + length);
      parts.set(part, [...(parts.get(part) ?? []), at]);
    }
  }
  return parts;
}

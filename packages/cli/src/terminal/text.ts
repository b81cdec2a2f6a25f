// Styles are kept apart from the words until the last moment, so no string can bring escape codes of its own.

const CODES = { bold: 1, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 } as const;

export type Style = keyof typeof CODES;

/** One line, or a part of one. */
export type Text = string | { readonly parts: readonly Text[]; readonly style?: Style | undefined };

export const joined = (...parts: Text[]): Text => ({ parts });
export const styled = (style: Style | undefined, ...parts: Text[]): Text => ({ style, parts });
export const bold = (...parts: Text[]): Text => styled("bold", ...parts);

/** Control characters other than tab, line separators, and the marks that reorder text on screen. */
const UNSAFE = /[^\P{Cc}\t]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Escapes as JSON does, so a line of JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (unsafe) =>
    unsafe === "\n" ? "\\n" : `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function render(text: Text, colour: boolean, inherited: readonly number[] = []): string {
  if (typeof text === "string") {
    return colour && inherited.length > 0
      ? `\x1b[${inherited.join(";")}m${printable(text)}\x1b[0m`
      : printable(text);
  }
  const codes = text.style ? [...inherited, CODES[text.style]] : inherited;
  return text.parts.map((part) => render(part, colour, codes)).join("");
}

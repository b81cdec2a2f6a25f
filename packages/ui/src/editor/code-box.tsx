// A plain text area, so that every key does what it always does, over a layer of line numbers and mistakes.
import { groupBy } from "@drover/base";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Mistake } from "./source.js";

const LEAST_LINES = 16;

export function CodeBox({
  text,
  mistakes,
  onChange,
}: {
  text: string;
  mistakes: readonly Mistake[];
  onChange: (text: string) => void;
}): JSX.Element {
  const area = useRef<HTMLTextAreaElement>(null);
  const lines = text.split("\n");
  const byLine = groupBy(mistakes, ({ line }) => line);
  const goTo = ({ line, column }: Mistake): void => {
    const at = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
    area.current?.setSelectionRange(at, at);
    area.current?.focus({ preventScroll: true });
    area.current?.previousElementSibling?.children[line - 1]?.scrollIntoView({ block: "center" });
  };
  useEffect(() => mistakes[0] && goTo(mistakes[0]), [mistakes]);
  return (
    <>
      <div class="code-box">
        <div>
          <div class="lines" aria-hidden="true">
            {Array.from({ length: Math.max(LEAST_LINES, lines.length) }, (_, i) => (
              <div
                key={i}
                data-line={i < lines.length ? i + 1 : ""}
                class={byLine.has(i + 1) ? "mistaken" : undefined}
              >
                <span>{lines[i]}</span>
                {byLine.has(i + 1) && <em>{byLine.get(i + 1)?.[0]?.message}</em>}
              </div>
            ))}
          </div>
          <textarea
            ref={area}
            aria-label="Job file"
            aria-invalid={mistakes.length > 0}
            wrap="off"
            spellcheck={false}
            autocapitalize="off"
            value={text}
            onInput={({ currentTarget }) => onChange(currentTarget.value)}
          />
        </div>
      </div>
      {mistakes.length > 0 && (
        <ul class="notice bad mistakes" role="alert">
          {mistakes.map((mistake, i) => (
            <li key={i}>
              <button type="button" onClick={() => goTo(mistake)}>
                Line {mistake.line}
              </button>{" "}
              {mistake.message}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

// The controls above a list. What they hold is in the address.
import type { ComponentChildren, JSX } from "preact";
import { useParam } from "../routing/place.js";

export function Filters({
  title,
  hint,
  children,
}: {
  title?: string | undefined;
  hint: string;
  children?: ComponentChildren;
}): JSX.Element {
  const [text, setText] = useParam("q");
  return (
    <div class="filters">
      {title && <h2>{title}</h2>}
      <input
        type="search"
        aria-label="Filter"
        placeholder={hint}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      {children}
    </div>
  );
}

export function Choice({ name, choices }: { name: string; choices: readonly string[] }): JSX.Element {
  const [value, setValue] = useParam(name);
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={value}
      onChange={({ currentTarget }) => setValue(currentTarget.value)}
    >
      <option value="">Any {name}</option>
      {choices.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

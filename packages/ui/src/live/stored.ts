import { useState } from "preact/hooks";
import { useWork } from "./work.js";

/** Text that the browser keeps, and that all tabs share. Where storage is forbidden, it lasts as long as the page. */
export function useStored(name: string, fallback: string): [string, (text: string) => void] {
  const key = `drover.${name}`;
  const read = (): string => attempt(() => localStorage.getItem(key)) ?? fallback;
  const [value, setValue] = useState(read);
  useWork(
    (signal) =>
      addEventListener("storage", (event) => [key, null].includes(event.key) && setValue(read()), { signal }),
    [key],
  );
  const store = (text: string): void => {
    attempt(() => (text === fallback ? localStorage.removeItem(key) : localStorage.setItem(key, text)));
    setValue(text);
  };
  return [value, store];
}

function attempt<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

// What has been typed is not left behind without asking.
import { useLayoutEffect, useMemo } from "preact/hooks";

const forms = new Set<object>();

addEventListener("beforeunload", (event) => forms.size > 0 && event.preventDefault());

export function mayLeave(): boolean {
  return forms.size === 0 || confirm("Leave this page, and lose what you have typed?");
}

/** Gives what to call once it has been saved or given up. */
export function useUnsaved(isUnsaved: boolean): () => void {
  const form = useMemo(() => ({}), []);
  const release = (): void => void forms.delete(form);
  useLayoutEffect(() => {
    if (isUnsaved) forms.add(form);
    return release;
  }, [isUnsaved]);
  return release;
}

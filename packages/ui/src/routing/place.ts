// The address bar is the only record of where the user is, so every view can be linked to and gone back to.
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { useWork } from "../live/work.js";
import { withQuery } from "./paths.js";
import { mayLeave } from "./unsaved.js";

export const PlaceContext = createContext(new URL(location.href));

export function navigate(to: string, { replaces = false } = {}): void {
  const isElsewhere = new URL(to, location.href).pathname !== location.pathname;
  if (replaces) history.replaceState(null, "", to);
  else history.pushState(null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
  if (isElsewhere) scrollTo(0, 0);
}

/** Follows the address bar, and has plain links change it without loading anything. */
export function useAddressBar(): URL {
  const [place, setPlace] = useState(() => new URL(location.href));
  useWork((signal) => {
    let here = place;
    const move = (): void => {
      // The browser has gone back before it tells, so staying means going there again.
      if (location.pathname !== here.pathname && !mayLeave()) history.pushState(null, "", here);
      else setPlace((here = new URL(location.href)));
    };
    addEventListener("popstate", move, { signal });
    addEventListener("click", followLink, { signal });
  }, []);
  return place;
}

function followLink(event: MouseEvent): void {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  if (!href?.startsWith("/ui/") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(href);
}

/** A value in the query. Setting it adds nothing to the history. */
export function useParam(name: string): [string, (value: string) => void] {
  const set = (value: string): void =>
    navigate(
      withQuery(location.pathname, {
        ...Object.fromEntries(new URLSearchParams(location.search)),
        [name]: value,
      }),
      { replaces: true },
    );
  return [useContext(PlaceContext).searchParams.get(name) ?? "", set];
}

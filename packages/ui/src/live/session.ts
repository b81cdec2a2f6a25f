import type { Principal } from "@drover/acl";
import { present } from "@drover/base";
import type { BrowserDrover, OperationName } from "@drover/sdk/browser";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Feed } from "./feed.js";
import type { Subject } from "./permissions.js";

/** What every page is given. */
export interface Session {
  readonly drover: BrowserDrover;
  readonly feed: Feed;
  /** A hidden tab asks nothing, and holds no connection: a browser has only six for each host. */
  readonly isSeen: boolean;
  readonly principal: Principal;
  /** What lists show: one, or `*`. */
  readonly namespace: string;
  /** What the token lacks for an operation; undefined if it may. */
  readonly lacks: (operation: OperationName, subject?: Subject) => string | undefined;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return present(useContext(SessionContext), "pages are drawn within a session");
}

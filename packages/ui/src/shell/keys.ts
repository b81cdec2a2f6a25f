import { createContext } from "preact";

export interface Keys {
  readonly isSignedIn: boolean;
  /** Rejects if the servers do not know the token. */
  readonly signIn: (secret: string) => Promise<void>;
  readonly signOut: () => void;
}

export const KeysContext = createContext<Keys>({ isSignedIn: false, signIn: async () => {}, signOut() {} });

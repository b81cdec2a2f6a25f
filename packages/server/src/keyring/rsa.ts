// The slow parts of RSA. Real ones run on the thread pool, so a simulation brings its own.
import { generateKeyPair, type KeyObject, sign } from "node:crypto";
import { promisify } from "node:util";

export interface Rsa {
  /** A private key. */
  generate(): Promise<KeyObject>;
  /** As RS256 asks. */
  sign(key: KeyObject, data: Uint8Array): Promise<Uint8Array>;
}

const MODULUS_BITS = 2048;

export function systemRsa(): Rsa {
  const [generating, signing] = [oneAtATime(), oneAtATime()];
  return {
    generate: () =>
      generating(
        async () => (await promisify(generateKeyPair)("rsa", { modulusLength: MODULUS_BITS })).privateKey,
      ),
    sign: (key, data) => signing(() => promisify(sign)("sha256", data, key)),
  };
}

/** The pool also syncs the Raft log, which must find a thread free. */
function oneAtATime(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

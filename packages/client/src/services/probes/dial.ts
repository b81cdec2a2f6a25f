import { connect, isIP, type Socket } from "node:net";
import { checkServerIdentity, connect as connectTls } from "node:tls";
import { getSystemErrorMap } from "node:util";
import { type Cancel, DroverError, formatAddress, type HostPort, messageOf, whenAborted } from "@drover/base";
import type { ProbeTls } from "./prober.js";

export interface Handshake extends ProbeTls {
  readonly protocol: "http/1.1" | "h2";
}

/**
 * Lends `talk` a new connection, straight to the target and never through a proxy. It is new each time, because one
 * that was kept would not show that the service has stopped accepting others.
 */
export async function overConnection<T>(
  target: HostPort,
  tls: Handshake | undefined,
  signal: AbortSignal,
  talk: (socket: Socket) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const socket = tls ? secured(target, tls) : connect(target);
  let release: Cancel | undefined;
  try {
    return await new Promise((resolve, reject) => {
      release = whenAborted(signal, () => reject(signal.reason));
      let step = "dial";
      socket.on("error", (cause) =>
        reject(new DroverError("unavailable", `${step} tcp ${formatAddress(target)}: ${inWords(cause)}`)),
      );
      socket.on(tls ? "secureConnect" : "connect", () => {
        step = "read";
        talk(socket).then(resolve, reject);
      });
    });
  } finally {
    release?.();
    socket.destroy();
  }
}

function secured(target: HostPort, { serverName, skipsVerification, protocol }: Handshake): Socket {
  const name = serverName || target.host;
  return connectTls({
    ...target,
    ...(isIP(name) === 0 && { servername: name }),
    // An IP address is not sent as the server's name, but is what the certificate must be for.
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    rejectUnauthorized: !skipsVerification,
    ALPNProtocols: [protocol],
  });
}

/** A name with several addresses fails with an error for each. */
function inWords(error: unknown): string {
  if (error instanceof AggregateError) return inWords(error.errors[0]);
  const { errno = 0, syscall } = error as NodeJS.ErrnoException;
  const [, words] = getSystemErrorMap().get(errno) ?? [];
  return words ? `${syscall}: ${words}` : messageOf(error);
}

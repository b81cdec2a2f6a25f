import { once } from "node:events";
import { duplexPair } from "node:stream";
import { connect, createServer, type TLSSocket } from "node:tls";
import { contextOptionsOf, type TlsMaterial } from "./certificates.js";
import { tlsReason } from "./tls-failures.js";

/**
 * Why an agent that trusts the same CAs would not accept this certificate, if it would not. A handshake in memory
 * asks OpenSSL itself, which knows of chains, key usages and name constraints.
 */
export async function rehearse(
  material: TlsMaterial,
  role: "server" | "client",
): Promise<string | undefined> {
  const options = { ...contextOptionsOf(material), rejectUnauthorized: false };
  const [near, far] = duplexPair();
  const server = createServer({ ...options, requestCert: true });
  server.on("tlsClientError", (error) => server.emit("error", error));
  server.emit("connection", far);
  const dialer = connect({ ...options, socket: near, checkServerIdentity: () => undefined });
  try {
    const [[listener]] = await Promise.all([
      once(server, "secureConnection") as Promise<[TLSSocket]>,
      once(dialer, "secureConnect"),
    ]);
    // A server is called as well as calling.
    const distrust = listener.authorizationError ?? (role === "server" ? dialer.authorizationError : null);
    return distrust ? String(distrust) : undefined;
  } catch (error) {
    return tlsReason(error);
  } finally {
    server.on("error", () => {});
    dialer.on("error", () => {}).destroy();
    far.destroy();
  }
}

// The calling side of TLS. gRPC's own credentials would keep one certificate for a channel's whole life, and
// report a failed handshake in OpenSSL's words.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type * as Grpc from "@grpc/grpc-js";
import { DroverError, messageOf } from "@drover/base";
import { misnamed, namesIn } from "./names.js";
import type { RpcTls } from "./settings.js";
import { metPlainPeer, tlsReason } from "./tls-failures.js";

export interface Dialer {
  readonly credentials: Grpc.ChannelCredentials;
  /** If the last attempt to connect failed over TLS, how. */
  objection(): string | undefined;
}

const NO_TLS = "It does not use TLS, and this agent does.";
const DISTRUSTED = "It hung up after the TLS handshake: it may not trust this agent's certificate.";

/** Gives what makes a dialer for each connection. */
export function dialers(grpc: typeof Grpc, tls: RpcTls | undefined): (region?: string) => Dialer {
  if (!tls) return () => ({ credentials: grpc.credentials.createInsecure(), objection: () => undefined });

  class Credentials extends grpc.ChannelCredentials {
    objection: string | undefined;
    expected = tls as RpcTls;
    _isSecure = (): boolean => true;
    _equals = (other: Grpc.ChannelCredentials): boolean => other === this;
    _createSecureConnector(): Grpc.experimental.SecureConnector {
      // Otherwise a handshake with a frozen peer would outlive its channel.
      const wanted = new AbortController();
      const object = (objection: string | undefined): void => void (this.objection = objection);
      return {
        connect: (socket) => secure(socket, this.expected, object, wanted.signal),
        async waitForReady() {},
        getCallCredentials: () => grpc.CallCredentials.createEmpty(),
        destroy: () => wanted.abort(),
      };
    }
  }
  return (region) => {
    const credentials = new Credentials();
    if (region !== undefined && tls.region !== undefined) credentials.expected = { ...tls, region };
    return { credentials, objection: () => credentials.objection };
  };
}

async function secure(
  plain: Socket,
  { certificates, region, isUpgrading }: RpcTls,
  object: (objection: string | undefined) => void,
  signal: AbortSignal,
): Promise<Grpc.experimental.SecureConnectResult> {
  const peer = { host: plain.remoteAddress, port: plain.remotePort ?? 0, noDelay: true };
  const socket = connectTls({
    socket: plain,
    secureContext: certificates.context,
    ALPNProtocols: ["h2"],
    rejectUnauthorized: true,
    checkServerIdentity: (_, certificate) =>
      region === undefined ? undefined : misnamed(namesIn(certificate), "servers", region),
  }).on("error", () => {});
  try {
    await once(socket, "secureConnect", { signal });
  } catch (error) {
    socket.destroy();
    if (metPlainPeer(error) && isUpgrading) {
      object(undefined);
      const again = connect(peer);
      await once(again, "connect");
      return { socket: again, secure: false };
    }
    if (metPlainPeer(error)) object(NO_TLS);
    else if (error instanceof DroverError) object(`Its certificate is not a server's: ${error.message}`);
    else if (socket.authorizationError) object(`Its certificate is not trusted: ${messageOf(error)}.`);
    else object(`The TLS handshake failed: ${tlsReason(error)}.`);
    throw error;
  }
  // A server judges its caller only now, and says nothing. gRPC asks for this only if no session comes about.
  object(DISTRUSTED);
  socket.once("close", () => socket.bytesRead > 0 && object(undefined));
  return { socket, secure: true };
}

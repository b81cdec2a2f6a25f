import { messageOf, systemCode } from "@drover/base";

/** What OpenSSL's error says, without its source file and line. */
export function tlsReason(error: unknown): string {
  return (error as { reason?: string }).reason ?? messageOf(error);
}

/** The answer to a handshake was not TLS at all. */
export function metPlainPeer(error: unknown): boolean {
  return /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/.test(systemCode(error) ?? "");
}

// Carries the agent's TLS and limits to Raft's thread, and new certificates after them.
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { Certificates, type RpcTls, type TlsMaterial, type Transport } from "@drover/rpc";

export interface SentTransport extends Omit<Transport, "tls"> {
  readonly tls?: Omit<RpcTls, "certificates"> & {
    readonly material: TlsMaterial;
    readonly reloads: MessagePort;
  };
}

export function sendTransport({ limits, tls }: Transport): {
  sent: SentTransport;
  transferList: MessagePort[];
} {
  if (!tls) return { sent: { limits }, transferList: [] };
  const { certificates, ...policy } = tls;
  const { port1, port2: reloads } = new MessageChannel();
  port1.once(
    "close",
    certificates.watch((material) => port1.postMessage(material)),
  );
  return {
    sent: { limits, tls: { ...policy, material: certificates.material, reloads } },
    transferList: [reloads],
  };
}

export function receiveTransport({ limits, tls }: SentTransport): Transport {
  if (!tls) return { limits };
  const { material, reloads, ...policy } = tls;
  const certificates = new Certificates(material);
  reloads.on("message", (next: TlsMaterial) => certificates.replace(next));
  return { limits, tls: { ...policy, certificates } };
}

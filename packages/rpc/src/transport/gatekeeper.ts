// Which connections and calls a gRPC port takes.
import { createServer } from "node:http2";
import type { Socket } from "node:net";
import type * as Grpc from "@grpc/grpc-js";
import { DroverError, errorStatuses, type Logger, systemClock } from "@drover/base";
import type { Callers } from "../network.js";
import { Door } from "./door.js";
import { misnamed, nameOf, namesIn } from "./names.js";
import type { Transport } from "./settings.js";

const MOST_STREAMS_PER_CONNECTION = 2048;
/** Marks the status of a call that was refused for its connection's sake, before any handler saw it. */
export const TURNED_AWAY_TRAILER = "drover-turned-away";

const NEEDS_TLS = "It requires TLS, and this agent does not use it.";

type Call = Pick<Grpc.ServerDuplexStream<unknown, never>, "getPeer" | "getAuthContext">;

interface Visit {
  streams: number;
  readonly exempt: () => void;
  /** Set while it is past its address's limit. It gives the refusal. */
  crowding?: (() => string) | undefined;
}

export interface Admission {
  /** Takes the call's connection out of its address's count. */
  readonly exempt: () => void;
  /** Gives back the call's stream. */
  readonly leave: () => void;
}

/** A refusal for the connection's sake, so another server may well take the call. */
export class AtLimit extends DroverError {
  constructor(reason: string) {
    super("unavailable", reason);
  }
}

export class Gatekeeper {
  readonly #transport: Transport;
  /** By the peer's address, as gRPC writes it. */
  readonly #visits = new Map<string, Visit>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  open(address: string, log: Logger, inject: (socket: Socket) => void): Promise<Door> {
    const { limits = { perClient: 0, handshakeMs: 0 }, tls } = this.#transport;
    const receive = (socket: Socket, visit: Visit): void => {
      const peer = `${socket.remoteAddress}:${socket.remotePort}`;
      this.#visits.set(peer, visit);
      // The peer may have come back from the same port before this is heard.
      socket.once("close", () => this.#visits.get(peer) === visit && this.#visits.delete(peer));
      inject(socket);
    };
    return Door.open(address, {
      clock: systemClock,
      log,
      limits,
      limitName: "rpc_max_conns_per_client",
      tls: tls && {
        certificates: tls.certificates,
        protocol: "h2",
        verifiesCallers: true,
        admitsPlain: tls.isUpgrading,
      },
      admit: (socket, exempt) => receive(socket, { streams: 0, exempt }),
      // One too many is still heard, since it may be a server that shares its address with clients.
      turnAway: (socket, refusal) =>
        refusal.cause === "plain"
          ? refuseCalls(socket, NEEDS_TLS)
          : receive(socket, { streams: 0, exempt: refusal.exempt, crowding: refusal.explain }),
    });
  }

  /** Throws if the caller is not one of `callers`, and `AtLimit` if its connection can take no such call. */
  admit(call: Call, callers: Callers): Admission {
    const isNamedServer = this.#checkCertificate(call, callers);
    const visit = this.#visits.get(call.getPeer());
    if (!visit) throw new DroverError("unavailable", "The connection has closed.");
    const exempt = (): void => {
      visit.crowding = undefined;
      visit.exempt();
    };
    if (isNamedServer) exempt();
    if (visit.crowding && callers === "agents") throw new AtLimit(visit.crowding());
    const most = this.#transport.limits?.streams ?? MOST_STREAMS_PER_CONNECTION;
    if (visit.streams >= most) throw new AtLimit(`One connection can carry at most ${most} streams.`);
    visit.streams++;
    return { exempt, leave: () => visit.streams-- };
  }

  /** True if it shows the caller to be a server. */
  #checkCertificate(call: Call, callers: Callers): boolean {
    const { tls } = this.#transport;
    if (!tls) return false;
    const certificate = call.getAuthContext().sslPeerCertificate;
    if (!certificate && !tls.isUpgrading)
      throw new DroverError("forbidden", "The call came with no certificate.");
    if (!certificate || tls.region === undefined) return false;
    const names = namesIn(certificate);
    const refusal = misnamed(names, callers, tls.region);
    if (refusal) throw refusal;
    return names.includes(nameOf("server", tls.region));
  }
}

/** Just enough gRPC to say no, so that a stranger's bytes come near no handler. */
function refuseCalls(socket: Socket, reason: string): void {
  const status = {
    "content-type": "application/grpc",
    "grpc-status": errorStatuses.unavailable.grpc,
    "grpc-message": encodeURI(reason),
    [TURNED_AWAY_TRAILER]: "1",
  };
  createServer()
    .on("stream", (stream) => {
      stream.on("error", () => {});
      if (!stream.closed && !stream.destroyed) stream.respond(status, { endStream: true });
      // Otherwise the caller would hear the same on this connection after the cause has gone.
      stream.session?.close();
    })
    .emit("connection", socket);
}

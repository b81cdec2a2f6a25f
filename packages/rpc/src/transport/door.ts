// The way into a port, HTTP's or gRPC's. It counts each address's connections, times their handshakes and speaks
// TLS, so that the protocol behind it gets only connections that are ready for use.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createServer as createTlsServer, type Server as TlsServer, type TLSSocket } from "node:tls";
import { type Cancel, formatAddress, listenFailure, parseAddress, type World } from "@drover/base";
import { type Certificates, contextOptionsOf, type TlsMaterial } from "./certificates.js";
import { Complaints } from "./complaints.js";
import type { ConnectionLimits } from "./settings.js";
import { tlsReason } from "./tls-failures.js";

const BACKLOG = 4096;
/** Without probes, a quiet stream to a machine that has vanished would count against its address for good. */
const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };
const TLS_HANDSHAKE_RECORD = 0x16;
/** How long a connection that is past the limit is kept, so that it can be told why. */
const FAREWELL_MS = 2000;
/** With this many being told, the next are simply closed. */
const MOST_FAREWELLS = 1024;

export interface DoorPolicy extends Pick<World, "clock" | "log"> {
  readonly limits: ConnectionLimits;
  /** The setting that `limits.perClient` comes from. */
  readonly limitName: string;
  readonly tls: DoorTls | undefined;
  /** Without TLS, the protocol behind it times a silent connection by itself. */
  readonly timesSilence?: boolean;
  /** `exempt` takes the connection out of its address's count. */
  admit(socket: Socket, exempt: () => void): void;
  /** Tells the caller in its own protocol. The door closes the connection soon after. */
  turnAway(socket: Socket, refusal: Refusal): void;
}

export interface DoorTls {
  readonly certificates: Certificates;
  /** For ALPN. */
  readonly protocol: string;
  readonly verifiesCallers: boolean;
  readonly admitsPlain: boolean;
}

export type Refusal = Crowded | { readonly cause: "plain" };

export interface Crowded {
  readonly cause: "crowded";
  /** Logs the refusal, and gives the words for the caller. */
  readonly explain: () => string;
  /** Lets the connection stay after all. */
  readonly exempt: () => void;
}

export class Door {
  readonly #policy: DoorPolicy;
  readonly #complaints: Complaints;
  readonly #server = createServer(SOCKET_OPTIONS, (socket) => this.#arrive(socket));
  readonly #counts = new Map<string, number>();
  /** Every connection that has not been admitted, and what to do once it has finished a TLS handshake. */
  readonly #outside = new Map<Socket, (secured: Socket) => void>();
  readonly #tlsServers = new WeakMap<TlsMaterial, TlsServer>();
  #farewells = 0;
  #address = "";

  static async open(address: string, policy: DoorPolicy): Promise<Door> {
    const door = new Door(policy);
    const wanted = parseAddress(address, 0);
    try {
      await once(door.#server.listen({ ...wanted, backlog: BACKLOG }), "listening");
    } catch (error) {
      throw listenFailure(address, error);
    }
    door.#address = formatAddress({ ...wanted, port: (door.#server.address() as AddressInfo).port });
    door.#server.on("error", (err) => policy.log.warn({ err, address }, "could not accept a connection"));
    return door;
  }

  private constructor(policy: DoorPolicy) {
    this.#policy = policy;
    this.#complaints = new Complaints(policy);
  }

  /** With the port that was chosen, if 0 was asked for. */
  get address(): string {
    return this.#address;
  }

  /** Frees the port at once. Resolves when those that were admitted have been closed too. */
  close(): Promise<void> {
    for (const socket of this.#outside.keys()) socket.destroy();
    return new Promise((resolve) => void this.#server.close(() => resolve()));
  }

  #arrive(socket: Socket): void {
    const { limits, limitName, tls, timesSilence } = this.#policy;
    const from = socket.on("error", () => {}).remoteAddress ?? "";
    const isCrowded = limits.perClient > 0 && (this.#counts.get(from) ?? 0) >= limits.perClient;
    if (isCrowded && this.#farewells >= MOST_FAREWELLS) return void socket.destroy();
    const uncount = isCrowded ? this.#countFarewell() : this.#count(from);

    let reprieve = this.#timeHandshake(socket, from);
    const exempt = (): void => {
      this.#outside.delete(socket);
      reprieve();
      uncount();
    };
    const explain = (): string => {
      const text = `${from} has too many connections open: ${limitName} is ${limits.perClient}.`;
      this.#complain(from, text);
      return text;
    };
    const decide = (ready: Socket): void => {
      const lacksTls = tls && ready === socket && !tls.admitsPlain;
      reprieve();
      if (lacksTls || isCrowded) reprieve = this.#policy.clock.after(FAREWELL_MS, () => socket.destroy());
      if (lacksTls) {
        this.#complain(from, "It did not use TLS.");
        return this.#policy.turnAway(ready, { cause: "plain" });
      }
      if (isCrowded) return this.#policy.turnAway(ready, { cause: "crowded", explain, exempt });
      this.#outside.delete(socket);
      this.#policy.admit(ready, exempt);
    };
    this.#outside.set(socket, decide);
    socket.once("close", exempt);

    if (!tls && timesSilence) return decide(socket);
    socket.once("data", (first: Buffer) => {
      socket.pause().unshift(first);
      if (first[0] !== TLS_HANDSHAKE_RECORD) return decide(socket);
      if (tls) return void this.#tlsServer(tls).emit("connection", socket);
      this.#complain(from, "It used TLS, which is off here.");
      // Any words that are not TLS tell the caller as much.
      socket.resume().end("TLS is off here.\n");
    });
  }

  #count(from: string): () => void {
    this.#counts.set(from, (this.#counts.get(from) ?? 0) + 1);
    return onlyOnce(() => {
      const left = (this.#counts.get(from) ?? 0) - 1;
      if (left > 0) this.#counts.set(from, left);
      else this.#counts.delete(from);
    });
  }

  #countFarewell(): () => void {
    this.#farewells++;
    return onlyOnce(() => this.#farewells--);
  }

  #timeHandshake(socket: Socket, from: string): Cancel {
    const { clock, limits } = this.#policy;
    if (limits.handshakeMs === 0) return () => {};
    return clock.after(limits.handshakeMs, () => {
      this.#complain(from, `Its handshake took more than ${limits.handshakeMs} ms.`);
      socket.destroy();
    });
  }

  /** One for each material, so that no session made under the old is resumed under the new. */
  #tlsServer({ certificates: { material }, protocol, verifiesCallers }: DoorTls): TlsServer {
    const known = this.#tlsServers.get(material);
    if (known) return known;
    const server = createTlsServer({
      ...contextOptionsOf(material),
      ALPNProtocols: [protocol],
      requestCert: verifiesCallers,
      rejectUnauthorized: true,
      // The door keeps the time, and here 0 would mean two minutes.
      handshakeTimeout: 2 ** 31 - 1,
    });
    server.on("secureConnection", (secured) => {
      const decide = this.#outside.get(beneath(secured));
      if (decide) decide(secured.on("error", () => {}));
      else secured.destroy();
    });
    server.on("tlsClientError", (error: NodeJS.ErrnoException, secured) => {
      const from = beneath(secured)?.remoteAddress ?? "";
      const { authorizationError: distrust } = secured;
      if (distrust) this.#complain(from, `Its certificate is not trusted: ${String(distrust)}.`);
      else if (error.code !== "ECONNRESET")
        this.#complain(from, `Its handshake failed: ${tlsReason(error)}.`);
    });
    this.#tlsServers.set(material, server);
    return server;
  }

  #complain(from: string, reason: string): void {
    this.#complaints.add({ address: this.#address, from, reason });
  }
}

function onlyOnce(action: () => void): () => void {
  let isDone = false;
  return () => {
    if (!isDone) action();
    isDone = true;
  };
}

/** Node has no public way from a TLS socket to the one that it wraps. */
function beneath(secured: TLSSocket): Socket {
  return (secured as TLSSocket & { _parent: Socket })._parent;
}

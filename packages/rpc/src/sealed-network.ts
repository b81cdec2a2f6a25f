// A network on which only those who hold a secret can call or answer the servers' methods. Each stream opens thus:
//
//   dialer:    a nonce
//   listener:  a nonce, and nothing, sealed
//   dialer:    nothing, sealed, with its messages straight behind
//
// HKDF makes a key for each direction from the secret, both nonces and the method. Every later frame is one
// message under AES-256-GCM, numbered, so none can be replayed, reordered or moved to another stream.
import { createCipheriv, createDecipheriv, hkdfSync } from "node:crypto";
import { DroverError, type Random } from "@drover/base";
import { drover } from "./generated/messages.js";
import { type Codec, type Endpoint, endpoint, type Method, type Network, type Stream } from "./network.js";

const NONCE_BYTES = 32;
const KEY_BYTES = 32;
const TAG_BYTES = 16;
const NOTHING = new Uint8Array();

type Frame = drover.v1.SealedFrame;
type SentFrame = drover.v1.SealedFrame.$Properties;

export interface Sealing {
  /** Without one nothing is sealed, and those who have one are told why they are refused. */
  readonly secret: Uint8Array | undefined;
  /** What refusals call this server. */
  readonly ownAddress: string;
}

/** Methods that any agent may call pass through as they are, since clients do not hold the secret. */
export function sealedNetwork(network: Network, random: Random, { secret, ownAddress }: Sealing): Network {
  const refusal = (method: Method, reason: string): Endpoint => ({
    method,
    handle: () => Promise.reject(new DroverError("forbidden", `The server at ${ownAddress} ${reason}.`)),
  });
  const offer = (served: Endpoint): Endpoint[] => {
    if (served.method.callers === "agents") return [served];
    // Only now is the caller known to be a server. Clients at its address must not crowd it out.
    const forServer = endpoint(served.method, (stream, caller) => {
      caller.exempt?.();
      return served.handle(stream, caller);
    });
    return secret
      ? [
          serve(forServer, secret, random),
          refusal(served.method, "has an encrypt key, and this one has none"),
        ]
      : [forServer, refusal(sealed(served.method), "has no encrypt key, and this one has")];
  };
  return {
    listen: (address, endpoints) => network.listen(address, endpoints.flatMap(offer)),
    connect(address, region) {
      const connection = network.connect(address, region);
      if (!secret) return connection;
      return {
        close: () => connection.close(),
        open: (method, signal) =>
          method.callers !== "agents"
            ? dial(connection.open(sealed(method), signal), method, { secret, address, random })
            : connection.open(method, signal),
      };
    },
  };
}

function serve(served: Endpoint, secret: Uint8Array, random: Random): Endpoint {
  const { path, request, response } = served.method;
  return endpoint(sealed(served.method), async (frames, caller) => {
    const incoming = frames[Symbol.asyncIterator]();
    const nonces = [(await opening(incoming)).nonce, random.bytes(NONCE_BYTES)] as const;
    const { dialer, listener } = ciphers(secret, nonces, path, caller.address);
    frames.send({ nonce: nonces[1], sealed: listener.seal(NOTHING) });
    dialer.open((await nextFrame(incoming)).sealed);
    await served.handle(
      {
        send: (message) => frames.send({ sealed: listener.seal(response.encode(message).finish()) }),
        writable: () => frames.writable(),
        [Symbol.asyncIterator]: () => opened(incoming, dialer, request),
      },
      caller,
    );
  });
}

function dial<Out, In>(
  frames: Stream<SentFrame, Frame>,
  { path, request, response }: Method<Out, unknown, never, In>,
  { secret, address, random }: { secret: Uint8Array; address: string; random: Random },
): Stream<Out, In> {
  const incoming = frames[Symbol.asyncIterator]();
  const nonce = random.bytes(NONCE_BYTES);
  const early: Out[] = [];
  let send = (message: Out): boolean => {
    early.push(message);
    return false;
  };
  frames.send({ nonce });

  const agreed = opening(incoming).then((reply) => {
    const { dialer, listener } = ciphers(secret, [nonce, reply.nonce], path, address);
    listener.open(reply.sealed);
    frames.send({ sealed: dialer.seal(NOTHING) });
    send = (message) => frames.send({ sealed: dialer.seal(request.encode(message).finish()) });
    for (const message of early.splice(0)) send(message);
    return listener;
  });
  // The failure shows in iteration.
  const settled = agreed.catch(() => void (send = () => false));
  return {
    send: (message) => send(message),
    writable: () => settled.then(() => frames.writable()),
    async *[Symbol.asyncIterator]() {
      yield* opened(incoming, await agreed, response);
    },
  };
}

function sealed({
  path,
  callers,
}: Pick<Method, "path" | "callers">): Method<SentFrame, Frame, SentFrame, Frame> {
  const { SealedFrame } = drover.v1;
  return { path: path.replace(".v1.", ".v1.Sealed"), callers, request: SealedFrame, response: SealedFrame };
}

async function nextFrame(incoming: AsyncIterator<Frame, unknown>): Promise<Frame> {
  const next = await incoming.next();
  if (next.done) throw new DroverError("unavailable", "The stream ended before its handshake.");
  return next.value;
}

async function opening(incoming: AsyncIterator<Frame, unknown>): Promise<Frame> {
  const first = await nextFrame(incoming);
  if (first.nonce.length !== NONCE_BYTES) throw new DroverError("invalid", "The handshake has no nonce.");
  return first;
}

async function* opened<In>(
  incoming: AsyncIterator<Frame, unknown>,
  cipher: Cipher,
  codec: Codec<never, In>,
): AsyncGenerator<In, void> {
  for await (const frame of { [Symbol.asyncIterator]: () => incoming })
    yield codec.decode(cipher.open(frame.sealed));
}

function ciphers(
  secret: Uint8Array,
  nonces: readonly [dialer: Uint8Array, listener: Uint8Array],
  path: string,
  peer: string,
): { dialer: Cipher; listener: Cipher } {
  const keys = Buffer.from(hkdfSync("sha256", secret, Buffer.concat(nonces), path, 2 * KEY_BYTES));
  return {
    dialer: new Cipher(keys.subarray(0, KEY_BYTES), peer),
    listener: new Cipher(keys.subarray(KEY_BYTES), peer),
  };
}

/** One direction of one stream. */
class Cipher {
  readonly #key: Buffer;
  readonly #peer: string;
  #frames = 0;

  constructor(key: Buffer, peer: string) {
    this.#key = key;
    this.#peer = peer;
  }

  seal(plain: Uint8Array): Buffer {
    const cipher = createCipheriv("aes-256-gcm", this.#key, this.#nextIv());
    return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  open(bytes: Uint8Array): Buffer {
    const decipher = createDecipheriv("aes-256-gcm", this.#key, this.#nextIv(), { authTagLength: TAG_BYTES });
    try {
      const plain = decipher.setAuthTag(bytes.subarray(-TAG_BYTES)).update(bytes.subarray(0, -TAG_BYTES));
      decipher.final();
      return plain;
    } catch {
      throw new DroverError("forbidden", `The server at ${this.#peer} has a different encrypt key.`);
    }
  }

  #nextIv(): Buffer {
    const iv = Buffer.alloc(12);
    iv.writeUIntBE(this.#frames++, 6, 6);
    return iv;
  }
}

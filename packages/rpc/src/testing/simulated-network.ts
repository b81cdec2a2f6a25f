// The Network in memory, on a simulated clock. It keeps the promises of grpc.ts, and a seed replays it.
import {
  childOf,
  type Clock,
  DroverError,
  formatAddress,
  listenFailure,
  parseAddress,
  type Random,
} from "@drover/base";
import { fromFailure, toFailure } from "../failure.js";
import {
  ConnectionRefused,
  type Endpoint,
  type Listener,
  type Method,
  type Network,
  type Stream,
} from "../network.js";
import { type DelayRange, Links, type Pipe } from "./links.js";
import { StreamEnd } from "./stream-end.js";

const WILDCARDS = new Set(["0.0.0.0", "::"]);

interface Process {
  readonly host: string;
  alive: boolean;
  /** For each open stream, what tells its far end that this process is gone. */
  readonly resets: Set<() => void>;
}

interface Service {
  readonly process: Process;
  readonly endpoints: readonly Endpoint[];
  readonly closers: Set<() => void>;
}

/** A stream as its server sees it. */
interface Incoming {
  readonly path: string;
  readonly from: string;
  readonly back: Pipe;
  readonly caller: Pick<StreamEnd<never, unknown>, "receive" | "end">;
  readonly broken: () => DroverError;
}

interface Served {
  receive(bytes: Uint8Array): void;
  cancel(): void;
}

export class SimulatedNetwork {
  readonly #links: Links;
  readonly #processes = new Set<Process>();
  readonly #services = new Map<string, Service>();
  #nextPort = 32768;

  constructor(clock: Clock, random: Random) {
    this.#links = new Links(clock, random);
  }

  /** The network of a new process on that host. Others reach it at `name:port`. */
  host(name: string): Network {
    const process: Process = { host: name, alive: true, resets: new Set() };
    this.#processes.add(process);
    return {
      listen: async (address, endpoints) =>
        process.alive ? this.#listen(process, address, endpoints) : new Promise<never>(() => {}),
      connect: (address) => ({
        open: (method, signal) => this.#open(process, address, method, signal),
        // As with gRPC, streams that are open go on until their own signals abort.
        close() {},
      }),
    };
  }

  /** How long each message takes from now on. At first, 0.1 to 1 ms. */
  setDelay(range: DelayRange): void {
    this.#links.delay = range;
  }

  /** Holds back what `from` sends to `to`, and not the reverse. */
  cut(from: string, to: string): void {
    this.#links.cut((sender, receiver) => sender === from && receiver === to);
  }

  /** Cuts both ways between the two sides. Hosts on neither still reach both. */
  partition(side: readonly string[], otherSide: readonly string[]): void {
    const across = (a: string, b: string): boolean => side.includes(a) && otherSide.includes(b);
    this.#links.cut((from, to) => across(from, to) || across(to, from));
  }

  isolate(name: string): void {
    this.#links.cut((from, to) => from === name || to === name);
  }

  /** Mends every cut. What was held back for less than 30 s arrives; other streams have broken. */
  heal(): void {
    this.#links.heal();
  }

  /** Kills the host's processes: their peers' streams break, and their own networks never answer again. */
  crash(name: string): void {
    for (const process of this.#processes) {
      if (process.host !== name) continue;
      process.alive = false;
      this.#processes.delete(process);
      for (const reset of process.resets) reset();
    }
    for (const [address, { process }] of this.#services) if (!process.alive) this.#services.delete(address);
  }

  #listen(process: Process, address: string, endpoints: readonly Endpoint[]): Listener {
    const wanted = parseAddress(address, 0);
    const port = wanted.port || this.#nextPort++;
    const key = formatAddress({ host: process.host, port });
    if (wanted.host !== process.host && !WILDCARDS.has(wanted.host))
      throw listenFailure(address, "EADDRNOTAVAIL");
    if (this.#services.has(key)) throw listenFailure(address, "EADDRINUSE");
    const service: Service = { process, endpoints, closers: new Set() };
    this.#services.set(key, service);
    return {
      address: formatAddress({ host: wanted.host, port }),
      close: () => {
        if (this.#services.get(key) !== service) return;
        this.#services.delete(key);
        for (const close of service.closers) close();
      },
    };
  }

  #open<Out, In>(
    process: Process,
    address: string,
    { path, request, response }: Method<Out, unknown, never, In>,
    signal: AbortSignal,
  ): Stream<Out, In> {
    let served: Served | undefined;
    const broken = (): DroverError => new DroverError("unavailable", `Lost the connection to ${address}.`);
    const timedOut = (): void => {
      caller.end({ failure: broken() });
      served?.cancel();
    };
    const { host } = parseAddress(address, 0);
    const forth = this.#links.pipe(process.host, host, timedOut);
    const back = this.#links.pipe(host, process.host, timedOut);
    const stream = new StreamEnd(
      { out: request, in: response },
      carry(process, forth, () => served),
    );
    const reset = (): void => forth(() => served?.cancel());
    const abort = (): void => {
      if (process.alive) reset();
      caller.end({ failure: signal.reason });
    };
    const caller: Incoming["caller"] = {
      receive: receiverIn(process, stream),
      end(ending) {
        process.resets.delete(reset);
        signal.removeEventListener("abort", abort);
        if (process.alive) stream.end(ending);
      },
    };

    if (!process.alive) return stream;
    if (signal.aborted) {
      stream.end({ failure: signal.reason });
      return stream;
    }
    process.resets.add(reset);
    signal.addEventListener("abort", abort, { once: true });
    const from = formatAddress({ host: process.host, port: this.#nextPort++ });
    forth(() => {
      const service = this.#services.get(address);
      if (service) served = serve(service, { path, from, back, caller, broken });
      else back(() => caller.end({ failure: new ConnectionRefused(address) }));
    });
    return stream;
  }
}

function serve(service: Service, { path, from, back, caller, broken }: Incoming): Served | undefined {
  const { process, endpoints, closers } = service;
  const endpoint = endpoints.find(({ method }) => method.path === path);
  const reset = (): void => back(() => caller.end({ failure: broken() }));
  if (!endpoint) {
    reset();
    return undefined;
  }

  const { request, response } = endpoint.method;
  const stream = new StreamEnd(
    { out: response, in: request },
    carry(process, back, () => caller),
  );
  const { controller } = childOf(new AbortController().signal);
  const finish = (farewell?: () => void): void => {
    if (!process.alive || !process.resets.delete(reset)) return;
    closers.delete(close);
    farewell?.();
    controller.abort();
    stream.end({ failure: controller.signal.reason });
  };
  const close = (): void => finish(reset);
  process.resets.add(reset);
  closers.add(close);

  (async () => endpoint.handle(stream, { signal: controller.signal, address: from }))().then(
    () => finish(() => back(() => caller.end({}))),
    (error: unknown) => finish(() => back(() => caller.end({ failure: fromFailure(toFailure(error)) }))),
  );
  return { receive: receiverIn(process, stream), cancel: () => finish() };
}

function carry(
  sender: Process,
  pipe: Pipe,
  receiver: () => Pick<Served, "receive"> | undefined,
): (bytes: Uint8Array, arrived: () => void) => void {
  return (bytes, arrived) => {
    if (!sender.alive) return;
    pipe(() => {
      receiver()?.receive(bytes);
      if (sender.alive) arrived();
    });
  };
}

function receiverIn(process: Process, stream: Pick<Served, "receive">): Served["receive"] {
  return (bytes) => {
    if (process.alive) stream.receive(bytes);
  };
}

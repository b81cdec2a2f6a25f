// How a check reaches a service over the network.
import type { Dictionary, HostPort } from "@drover/base";

/** Of a body or of a script's output. */
export const MOST_OUTPUT_BYTES = 3072;

export interface Prober {
  /** Rejects if the service cannot be reached, or by gRPC says that it does not serve. Only HTTP has an answer. */
  probe(probe: Probe, signal: AbortSignal): Promise<HttpAnswer | undefined>;
}

export type Probe = TcpProbe | HttpProbe | GrpcProbe;

export interface TcpProbe {
  readonly type: "tcp";
  readonly target: HostPort;
}

export interface HttpProbe {
  readonly type: "http";
  readonly target: HostPort;
  readonly url: string;
  readonly method: string;
  readonly headers: Dictionary<readonly string[]>;
  readonly body: string;
  readonly tls: ProbeTls;
}

export interface GrpcProbe {
  readonly type: "grpc";
  readonly target: HostPort;
  /** Empty for the server as a whole. */
  readonly service: string;
  readonly tls: ProbeTls | undefined;
}

export interface ProbeTls {
  /** Empty for the host's own name. */
  readonly serverName: string;
  readonly skipsVerification: boolean;
}

export interface HttpAnswer {
  readonly statusCode: number;
  /** The start of it, if the status is 400 or more. */
  readonly body: string;
}

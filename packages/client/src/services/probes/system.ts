import { once } from "@drover/base";
import type { Prober } from "./prober.js";

/** A node loads the code only of the kinds of check that it runs. */
export function systemProber(): Prober {
  const tcp = once(() => import("./dial.js"));
  const http = once(() => import("./http.js"));
  const grpc = once(() => import("./grpc.js"));
  return {
    async probe(probe, signal) {
      if (probe.type === "http") return (await http()).request(probe, signal);
      if (probe.type === "grpc") await (await grpc()).askHealth(probe, signal);
      else await (await tcp()).overConnection(probe.target, undefined, signal, async () => {});
      return undefined;
    },
  };
}

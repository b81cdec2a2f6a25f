import { groupBy, quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  int,
  many,
  obsolete,
  repeated,
  string,
  strings,
  unsupported,
} from "../schema/index.js";

export const Port = block("port", {
  Label: string().label(),
  /** 0 asks for a dynamic one. */
  Value: int({ min: 0, max: 65535 }).hcl("static"),
  To: int({ min: -1, max: 65535 }),
  HostNetwork: string().default("default").zeroMeansUnset(),
  IgnoreCollision: bool().refused(),
});
export type Port = Infer<typeof Port>;

export const DNS = block("dns", { Servers: strings(), Searches: strings(), Options: strings() });
export type DNS = Infer<typeof DNS>;

export const Network = block("network", {
  Mode: string(),
  // HCL has one `port` block for both; `static` decides which list it joins.
  ReservedPorts: many(Port).diffAs("Static Port"),
  DynamicPorts: many(Port).diffAs("Dynamic Port"),
  MBits: obsolete("mbits"),
  Hostname: unsupported(),
  DNS: unsupported(),
  CNI: unsupported(),
}).check(function* ({ Mode, ReservedPorts, DynamicPorts }) {
  if (Mode !== "" && Mode !== "host")
    yield about("Mode", `mode ${quote(Mode)} is not supported by this version of drover.`);
  const dynamicLabels = new Set(DynamicPorts.map((port) => port.Label));
  for (const { Label, Value } of ReservedPorts) {
    if (dynamicLabels.has(Label)) yield `There is more than one port named ${quote(Label)}.`;
    if (Value === 0) yield `Static port ${quote(Label)} needs a number.`;
  }
  for (const ports of groupBy(ReservedPorts, (port) => port.HostNetwork).values())
    for (const value of repeated(ports.map((port) => port.Value)))
      yield `Static port ${value} is asked for twice.`;
});
export type Network = Infer<typeof Network>;

import { closest, groupBy, quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  int,
  many,
  obsolete,
  one,
  repeated,
  string,
  stringMap,
  strings,
} from "../schema/index.js";

const MODES = ["host", "bridge", "none"];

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

const CNI = block("cni", { Args: stringMap() }).check(function* ({ Args }) {
  for (const [key, value] of Object.entries(Args))
    if (/[;=]/.test(key + value))
      yield about("Args", `The CNI argument ${quote(key)} cannot have ";" or "=" in it.`);
});

export const Network = block("network", {
  /** "host", which empty also means, "bridge", "none" or "cni/NAME". */
  Mode: string(),
  // HCL has one `port` block for both; `static` decides which list it joins.
  ReservedPorts: many(Port).diffAs("Static Port"),
  DynamicPorts: many(Port).diffAs("Dynamic Port"),
  Hostname: string(),
  DNS: one(DNS),
  CNI: one(CNI),
  MBits: obsolete("mbits"),
}).check(
  function* hasUsableMode({ Mode, Hostname, CNI: cni }) {
    const meant = closest(Mode, MODES);
    if (Mode !== "" && !MODES.includes(Mode) && !/^cni\/./.test(Mode))
      yield about(
        "Mode",
        `mode must be "host", "bridge", "none" or "cni/NAME", not ${quote(Mode)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`,
      );
    if (hasNamespace({ Mode })) return;
    if (Hostname !== "")
      yield { path: ["Hostname"], message: 'hostname has no effect in mode "host".', isWarning: true };
    if (cni) yield { path: ["CNI"], message: 'cni has no effect in mode "host".', isWarning: true };
  },
  function* namesAHost({ Hostname }) {
    if (Hostname !== "" && !Hostname.includes("${") && !isHostname(Hostname))
      yield about("Hostname", `${quote(Hostname)} is not a valid hostname.`);
  },
  function* hasDistinctPorts({ ReservedPorts, DynamicPorts }) {
    const dynamicLabels = new Set(DynamicPorts.map((port) => port.Label));
    for (const { Label, Value } of ReservedPorts) {
      if (dynamicLabels.has(Label)) yield `There is more than one port named ${quote(Label)}.`;
      if (Value === 0) yield `Static port ${quote(Label)} needs a number.`;
    }
    for (const ports of groupBy(ReservedPorts, (port) => port.HostNetwork).values())
      for (const value of repeated(ports.map((port) => port.Value)))
        yield `Static port ${value} is asked for twice.`;
  },
);
export type Network = Infer<typeof Network>;

/** Whether the group's tasks share a network that is not the host's. */
export function hasNamespace({ Mode }: { readonly Mode: string }): boolean {
  return Mode !== "" && Mode !== "host";
}

/** Linux takes up to 64 bytes. */
export function isHostname(text: string): boolean {
  return text.length <= 64 && /^\w[\w.-]*$/.test(text);
}

export interface PortRequest extends Port {
  /** Only for one in a task's own `resources`. */
  readonly Task?: string;
}

/** A dynamic one has the value 0, whatever a record that was read back says. */
export function portsIn(networks: readonly Network[]): Port[] {
  return networks.flatMap(({ ReservedPorts, DynamicPorts }) => [
    ...ReservedPorts,
    ...DynamicPorts.map((port) => (port.Value === 0 ? port : { ...port, Value: 0 })),
  ]);
}

import type { Dictionary } from "@drover/base";
import { CONTROLLER_CAPABILITIES, NODE_CAPABILITIES } from "@drover/model";
import type { CsiPlugin } from "@drover/sdk";
import { allocationTable } from "../allocations/listing.js";
import { inOrder, shortId } from "../terminal/format.js";
import { properties, section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { describeTopology, type Extent } from "./describe.js";

export function describePlugin(plugin: CsiPlugin, extent: Extent): Text[] {
  const basics = properties([
    ["ID", plugin.ID],
    ["Provider", plugin.Provider],
    ["Version", plugin.Version],
    ["Controllers Healthy", plugin.ControllersHealthy],
    ["Controllers Expected", plugin.ControllersExpected],
    ["Nodes Healthy", plugin.NodesHealthy],
    ["Nodes Expected", plugin.NodesExpected],
  ]);
  if (extent.short) return basics;
  const unwell = [...inOrder(plugin.Controllers), ...inOrder(plugin.Nodes)].filter(
    ([, { Healthy }]) => !Healthy,
  );
  const problems = tableOf(unwell, [
    ["Node ID", ([id]) => shortId(id, extent)],
    ["Role", ([, { NodeInfo }]) => (NodeInfo ? "node" : "controller")],
    ["Problem", ([, { HealthDescription }]) => HealthDescription],
  ]);
  return [
    ...basics,
    ...(extent.verbose ? abilitiesOf(plugin) : []),
    ...section("Unhealthy", unwell.length > 0 ? problems : []),
    ...section("Allocations", allocationTable(plugin.Allocations, extent)),
  ];
}

function abilitiesOf({ Controllers, Nodes }: CsiPlugin): Text[] {
  const [controllers, nodes] = [Object.values(Controllers), Object.values(Nodes)];
  const ofNodes = nodes.map(({ NodeInfo, RequiresTopologies }) => ({ ...NodeInfo, RequiresTopologies }));
  const names = { ...NODE_CAPABILITIES, RequiresTopologies: "VOLUME_ACCESSIBILITY_CONSTRAINTS" };
  const places = inOrder(Nodes).flatMap(([id, { NodeInfo }]) =>
    NodeInfo?.AccessibleTopology ? { id, topology: NodeInfo.AccessibleTopology } : [],
  );
  const topologies = tableOf(places, [
    ["Node ID", ({ id }) => id],
    ["Accessible Topology", ({ topology }) => describeTopology(topology)],
  ]);
  return [
    ...section(
      "Controller Capabilities",
      held(
        CONTROLLER_CAPABILITIES,
        controllers.map((one) => ({ ...one.ControllerInfo })),
      ),
    ),
    ...section("Node Capabilities", held(names, ofNodes)),
    ...section("Accessible Topologies", places.length > 0 ? topologies : []),
  ];
}

function held(names: Dictionary<string>, instances: readonly Dictionary<unknown>[]): string[] {
  const found = Object.entries(names).filter(([key]) => instances.some((one) => one[key] === true));
  return found.map(([, name]) => `  ${name}`).sort();
}

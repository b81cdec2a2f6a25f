import { portRequestsOf } from "@drover/model";
import { sampleGroup } from "@drover/model/testing";
import { expect } from "chai";
import { having } from "../testing/shapes.js";
import { Workbench } from "../testing/workbench.js";
import { assignPorts } from "./ports.js";
import { shortfall } from "./room.js";

const labelled = (prefix, length, valueOf = (_i) => 0) =>
  Array.from({ length }, (_, i) => ({ Label: `${prefix}${i}`, Value: valueOf(i) }));
const portsOf = (network) => portRequestsOf(sampleGroup({ group: { Networks: [network] } }));
const roomWith = (resources) => new Workbench({ n: having(resources) }).nodes.site("n").room;

describe("a network's ports", () => {
  it("are found and checked without going over the held ones again for each", () => {
    const wanted = portsOf({
      ReservedPorts: labelled("s", 500, (i) => 1000 + i),
      DynamicPorts: labelled("d", 500),
    });
    let looks = 0;
    const held = Array.from({ length: 100 }, (_, i) => ({
      HostIP: "127.0.0.1",
      get Value() {
        looks++;
        return 20_000 + i;
      },
    }));
    const empty = roomWith({});
    const room = { ...empty, used: { ...empty.used, ports: held } };
    const ports = assignPorts(room, wanted, () => 0);
    expect(shortfall(room, { ...empty.used, ports })).to.equal(undefined);
    expect(new Set(ports.map(({ Value }) => Value)).size).to.equal(1000);
    expect(looks).to.be.at.most(2 * held.length);
  });

  it("go round the dynamic range from any start, past its own static ones, and on to the next address", () => {
    const Addresses = ["10.0.0.1", "10.0.0.2"].map((Address) => ({
      Family: "ipv4",
      Alias: "default",
      Address,
      ReservedPorts: "",
    }));
    const room = roomWith({
      NodeNetworks: [{ Mode: "host", Device: "eth0", Addresses }],
      MinDynamicPort: 10,
      MaxDynamicPort: 12,
    });
    const assign = (count) =>
      assignPorts(
        room,
        portsOf({ ReservedPorts: labelled("s", 1, () => 10), DynamicPorts: labelled("d", count) }),
        () => 2,
      );
    expect(assign(3).map(({ HostIP, Value }) => `${HostIP}:${Value}`)).to.eql([
      "10.0.0.1:10",
      "10.0.0.1:12",
      "10.0.0.1:11",
      "10.0.0.2:12",
    ]);
    expect(assign(6)).to.equal("network: dynamic port selection failed");
  });
});

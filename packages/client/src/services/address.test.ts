import { formatAddress } from "@drover/base";
import { expect } from "chai";
import { addressOf } from "./address.js";

describe("a service's address", () => {
  const ports = [
    { Label: "mapped", Value: 20_000, To: 80, HostIP: "10.0.0.2" },
    { Label: "plain", Value: 20_001, To: 0, HostIP: "10.0.0.2" },
  ];
  const network = { Address: "172.26.64.2", AddressIPv6: "fd00::2" };
  const bridged = { ip: "172.17.0.2", isAdvertised: false, ports: {} };
  const at = (AddressMode, PortLabel, { Address = "", ...where } = {}) =>
    formatAddress(addressOf({ Address, AddressMode, PortLabel }, { nodeIp: "10.0.0.1", ports, ...where }));

  it("is, with auto, the one given, or else one that the driver advertises, or else the host's", () => {
    const run = { ...bridged, isAdvertised: true };
    expect(at("auto", "mapped", { Address: "db.example", run })).to.equal("db.example:20000");
    expect(at("auto", "5432", { Address: "db.example" })).to.equal("db.example:5432");
    expect(at("auto", "mapped", { run })).to.equal("172.17.0.2:80");
    expect(at("auto", "mapped", { run: bridged, network })).to.equal("10.0.0.2:20000");
  });

  it("is, with host, that of its port, or the node's for a number or no port", () => {
    expect(["plain", "81", ""].map((label) => at("host", label))).to.eql([
      "10.0.0.2:20001",
      "10.0.0.1:81",
      "10.0.0.1:0",
    ]);
    for (const label of ["other", "0", "65536"])
      expect(() => at("host", label)).to.throw("port label not found");
  });

  it("is, with alloc, that of the group's network and the port inside", () => {
    expect(at("alloc", "mapped", { network })).to.equal("172.26.64.2:80");
    expect(at("alloc_ipv6", "plain", { network })).to.equal("[fd00::2]:20001");
    expect(() => at("alloc", "plain")).to.throw("no network of its own");
    expect(() => at("alloc_ipv6", "plain", { network: { Address: "172.26.64.2" } })).to.throw(
      "no such address",
    );
  });

  it("is, with driver, the task's own, or that of the network that it shares", () => {
    expect(at("driver", "6379", { run: bridged })).to.equal("172.17.0.2:6379");
    expect(at("driver", "plain", { run: { ...bridged, ports: { plain: 443 } } })).to.equal("172.17.0.2:443");
    expect(at("driver", "mapped", { run: { ...bridged, ip: "" }, network })).to.equal("172.26.64.2:80");
    expect(() => at("driver", "plain")).to.throw("no driver network exists");
  });
});

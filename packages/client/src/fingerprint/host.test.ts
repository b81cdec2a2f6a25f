import os from "node:os";
import { NOMAD_VERSION, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { probeCpu } from "./cpu.js";
import { allowed, fingerprintHost } from "./host.js";
import { findHostNetworks } from "./host-networks.js";
import { defaultDevice } from "./network.js";
import { hostProbes } from "./probes.js";

describe("fingerprinting the host", () => {
  const loopback = Object.entries(os.networkInterfaces()).find(([, all]) => all[0].internal)[0];
  const probes = (settings) =>
    hostProbes(
      systemClock,
      {},
      { allocDir: os.tmpdir(), dmiFolder: "/nonexistent", networkInterface: loopback, ...settings },
    );

  it("describes this machine under Nomad's names", async () => {
    const { attributes, cpu, memoryMiB, diskMiB, network } = await fingerprintHost(probes(), {});
    expect(attributes).to.include({
      "kernel.name": process.platform,
      "unique.hostname": os.hostname(),
      "nomad.version": NOMAD_VERSION,
      "unique.network.ip-address": "127.0.0.1",
    });
    expect(attributes["os.signals"].split(",")).to.include("SIGUSR1");
    expect(cpu.totalMhz).to.equal(attributes["cpu.frequency"] * attributes["cpu.numcores"]);
    expect(Math.min(cpu.totalMhz, memoryMiB, diskMiB)).to.be.above(0);
    expect(network.addresses[0]).to.eql({ ip: "127.0.0.1", family: "ipv4" });
  });

  it("lets the configuration replace CPU and memory", async () => {
    const facts = await fingerprintHost(probes({ cpuTotalMhz: 123, memoryTotalMiB: 2 }), {});
    expect(facts.attributes).to.include({ "cpu.totalcompute": "123", "memory.totalbytes": "2097152" });
    expect([facts.cpu.totalMhz, facts.memoryMiB]).to.eql([123, 2]);
  });

  it("offers only the cores that are online and in the agent's cpuset, and counts those that can be reserved", () => {
    const files = {
      "/proc/self/status": "Name:\tnode\nCpus_allowed_list:\t2-3,6-15\n",
      "/sys/devices/system/cpu/online": "0-7\n",
      "/sys/devices/system/cpu/cpu2/cpufreq/cpuinfo_max_freq": "3000000\n",
      "/sys/devices/system/node/online": "0-1\n",
      "/sys/devices/system/node/node0/cpulist": "0-3\n",
      "/sys/devices/system/node/node1/cpulist": "4-7\n",
    };
    const { cpu, attributes } = probeCpu({ reservableCores: [0, 3, 6, 7] }, (path) => files[path]);
    expect(cpu).to.eql({ totalMhz: 12_000, cores: [2, 3, 6, 7] });
    expect(attributes).to.include({
      "cpu.numcores": "4",
      "cpu.reservablecores": "3",
      "numa.node.count": "2",
      "numa.node1.cores": "4-7",
    });
  });

  it("names a missing interface, and does not look for it when the probe is denied", async () => {
    const wrong = probes({ networkInterface: "nope0" });
    expect((await rejection(fingerprintHost(wrong, {}))).message).to.include('"nope0"');
    const facts = await fingerprintHost(wrong, { "fingerprint.denylist": "env_aws, network" });
    expect(facts).to.have.property("cpu").and.not.have.property("network");
  });

  it("applies allow and deny lists in either spelling", () => {
    const names = (options) =>
      allowed("driver", options, [{ name: "a" }, { name: "b" }, { name: "c" }]).map(({ name }) => name);
    expect(names({ "driver.allowlist": "" })).to.eql(["a", "b", "c"]);
    expect(names({ "driver.whitelist": "a,b", "driver.denylist": "b" })).to.eql(["a"]);
  });

  it("finds a host network by range, by interface or by both", () => {
    const at = (address) => ({ address, family: address.includes(":") ? "IPv6" : "IPv4" });
    const interfaces = { eth0: [at("fe80::1"), at("fd00::1"), at("10.0.0.1")], eth1: [at("10.1.0.1")] };
    const find = (cidr, device) =>
      findHostNetworks([{ name: "n", cidr, device, reservedPorts: "" }], interfaces).flatMap(
        ({ Addresses }) => Addresses.map(({ Address }) => Address),
      );
    expect(find("10.0.0.0/8", "")).to.eql(["10.0.0.1", "10.1.0.1"]);
    expect(find("", "eth0")).to.eql(["10.0.0.1", "fd00::1"]);
    expect(find("10.0.0.0/8", "eth1")).to.eql(["10.1.0.1"]);
    expect(find("::/0", "")).to.eql(["fd00::1"]);
    expect(find("192.0.2.0/24", "")).to.eql([]);
  });

  it("prefers the cheapest default route, then any external interface", () => {
    const interfaces = { lo: [{ internal: true }], br0: [{}], wlan0: [{}], eth0: [{}] };
    const route = (name, metric) => `${name}\t00000000\t0100000A\t0003\t0\t0\t${metric}\t00000000\t0\t0\t0\n`;
    expect(defaultDevice(interfaces, route("wlan0", 600) + route("eth0", 100))).to.equal("eth0");
    expect(defaultDevice(interfaces, "")).to.equal("br0");
    expect(defaultDevice({ lo0: [{ internal: true }] }, "")).to.equal("lo0");
  });
});

// Registers nodes with Nomad as its clients do: by msgpack calls on its RPC port.
import { randomUUID } from "node:crypto";
import { connect } from "node:net";
import { Packr, UnpackrStream } from "msgpackr";
import { drive } from "./trial.js";

const PLAIN_RPC = Buffer.of(1);
const CONNECTIONS = 16;
const packr = new Packr({ useRecords: false, variableMapSize: true });

function nodeOf(index, { cpuMhz, memoryMiB, racks }) {
  const [Device, IP] = ["lo", "127.0.0.1"];
  return {
    ID: randomUUID(),
    SecretID: randomUUID(),
    Name: `simulated-${index}`,
    Datacenter: "dc1",
    Meta: { rack: `r${index % racks}` },
    Attributes: { "driver.raw_exec": "1", "kernel.name": "linux", "nomad.version": "1.11.3" },
    Drivers: { raw_exec: { Detected: true, Healthy: true } },
    ReservedResources: {},
    NodeResources: {
      Cpu: { CpuShares: cpuMhz, TotalCpuCores: 1, ReservableCpuCores: [0] },
      Processors: {
        Topology: { Cores: [{ ID: 0, BaseSpeed: cpuMhz, Grade: true }], Nodes: [0], Distances: [[10]] },
      },
      Memory: { MemoryMB: memoryMiB },
      Disk: { DiskMB: 100 * 1024 },
      Networks: [{ Mode: "host", Device, IP, CIDR: `${IP}/32` }],
      NodeNetworks: [
        { Mode: "host", Device, Addresses: [{ Alias: "default", Family: "ipv4", Address: IP }] },
      ],
    },
  };
}

export async function registerWithNomad({ address }, shape) {
  await drive(CONNECTIONS, CONNECTIONS, async (lane) => {
    const socket = connect({ host: address, port: 4647, noDelay: true });
    const values = socket.pipe(new UnpackrStream({ useRecords: false }))[Symbol.asyncIterator]();
    socket.write(PLAIN_RPC);
    let Seq = 0;
    // Each way, a header is followed by a body.
    const call = async (ServiceMethod, body) => {
      socket.write(
        Buffer.concat([packr.pack({ ServiceMethod, Seq: Seq++ }), packr.pack({ Region: "global", ...body })]),
      );
      const { value: header } = await values.next();
      if (!header || header.Error) throw new Error(`${ServiceMethod}: ${header?.Error ?? "no answer"}`);
      await values.next();
    };
    try {
      for (let index = lane; index < shape.count; index += CONNECTIONS) {
        const Node = nodeOf(index, shape);
        await call("Node.Register", { Node });
        await call("Node.UpdateStatus", { NodeID: Node.ID, AuthToken: Node.SecretID, Status: "ready" });
      }
    } finally {
      socket.destroy();
    }
  });
}

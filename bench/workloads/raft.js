// Small synced writes to the leader of three: drover's variables over HTTP, and etcd's puts over its own gRPC.
import { equal } from "node:assert/strict";
import { credentials, Client } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { median, startCpuMeter } from "../meters.js";
import { drive, pidsOf } from "../trial.js";

const KEYS = 1000;
const valueOf = (i) => String(i).padEnd(100, "x");

/** Each starts three servers, and gives how to `put` and `read`. */
const stores = {
  async drover(trial) {
    trial.startServers(3);
    const leader = await trial.leader();
    return {
      put: (key, value) => leader.send("PUT", `/v1/var/${key}`, { Items: { value } }),
      read: async (key) => (await leader.get(`/v1/var/${key}`)).Items.value,
    };
  },

  async etcd(trial) {
    const addresses = ["127.0.0.11", "127.0.0.12", "127.0.0.13"];
    const peers = addresses.map((address, i) => `etcd${i}=http://${address}:2380`).join();
    const argumentsOf = ({ name, address, dataDir }) => [
      `--name=${name}`,
      `--data-dir=${dataDir}`,
      `--initial-cluster=${peers}`,
      ...["listen-client-urls", "advertise-client-urls"].map((flag) => `--${flag}=http://${address}:2379`),
      ...["listen-peer-urls", "initial-advertise-peer-urls"].map(
        (flag) => `--${flag}=http://${address}:2380`,
      ),
    ];
    trial.servers = addresses.map((address, i) =>
      trial.launch(`etcd${i}`, argumentsOf, { address, port: 2379 }),
    );
    const ask = async (server, path, body) =>
      JSON.parse((await server.send("POST", `/v3/${path}`, body)).bytes);
    const leader = await trial.until("a leader", async () => {
      const all = await Promise.all(trial.servers.map((server) => ask(server, "maintenance/status", {})));
      return trial.servers[all.findIndex(({ header, leader: id }) => header.member_id === id)];
    });
    const client = new Client(`${leader.address}:2379`, credentials.createInsecure());
    // A request is the key as field 1, and the value as field 2.
    const encode = ([key, value]) =>
      Buffer.from(protobuf.Writer.create().uint32(10).string(key).uint32(18).string(value).finish());
    return {
      put: (...pair) =>
        new Promise((resolve, reject) => {
          client.makeUnaryRequest(
            "/etcdserverpb.KV/Put",
            encode,
            (bytes) => bytes,
            pair,
            (error) => (error ? reject(error) : resolve()),
          );
        }),
      read: async (key) => atob((await ask(leader, "kv/range", { key: btoa(key) })).kvs[0].value),
    };
  },
};

const writing = (count, writers) => async (trial) => {
  const { put, read } = await stores[trial.program.name](trial);
  const length = trial.scaled(count);
  const write = (i) => put(`key-${i % KEYS}`, valueOf(i));
  await drive(Math.ceil(length / 2), writers, write);
  const cpuUsed = startCpuMeter(pidsOf(trial.servers));
  const { latencies, elapsedMs } = await drive(length, writers, write);
  const cpu = cpuUsed();
  for (let i = Math.max(0, length - KEYS); i < length; i++) equal(await read(`key-${i % KEYS}`), valueOf(i));
  return {
    writes_per_s: (1000 * length) / elapsedMs,
    p50_ms: median(latencies),
    cpu_us_per_write: (1e6 * cpu) / length,
  };
};

export const raft = { c1: writing(2000, 1), c64: writing(30_000, 64) };

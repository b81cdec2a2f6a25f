// A CSI plugin that keeps its volumes in a folder, which every node must see. docs/volumes.md shows how to run it.
//
//   --style block    like a cloud's disks: a controller makes image files, and one node at a time loop-mounts each
//   --style shared   like a file server: there is no controller, and any node bind-mounts the folders that are there
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { blockController } from "./block-controller.js";
import { blockNode } from "./block-node.js";
import { failure } from "./failure.js";
import { sharedNode } from "./shared-node.js";

const PROTO = fileURLToPath(new URL("../../proto/csi.proto", import.meta.url));
/** The calls that carry secrets. */
const GUARDED = /^(Create|Delete|Validate|ListSnapshots|Controller(Unp|P)ublish|Node(Stage|Publish))/;

const text = { type: "string" };
const { values: settings } = parseArgs({
  options: { style: text, store: text, "node-id": text, zone: text, "max-volumes": text },
});
const { style, store, zone } = settings;
const socket = process.env.CSI_ENDPOINT?.replace(/^unix:\/\//, "");
if (!["block", "shared"].includes(style) || !store || !socket) {
  console.error("Usage: CSI_ENDPOINT=unix://PATH plugin.js --style block|shared --store FOLDER");
  console.error("         [--node-id ID] [--zone NAME] [--max-volumes N]");
  process.exit(2);
}

const identity = {
  GetPluginInfo: () => ({ name: [style, "example.drover"].join("."), vendorVersion: "1.0.0" }),
  GetPluginCapabilities: () => ({
    capabilities: [style === "block" && "CONTROLLER_SERVICE", zone && "VOLUME_ACCESSIBILITY_CONSTRAINTS"]
      .filter(Boolean)
      .map((type) => ({ service: { type } })),
  }),
  Probe: () => ({ ready: { value: true } }),
};

const node = {
  NodeGetInfo: () => ({
    nodeId: settings["node-id"],
    maxVolumesPerNode: Number(settings["max-volumes"] ?? 0),
    accessibleTopology: zone && { segments: { zone } },
  }),
  ...(style === "block" ? blockNode(store, settings["node-id"]) : sharedNode(store)),
};

/** The volumes that a call is working on. The specification lets a plugin turn a second one away. */
const busy = new Set();

async function answer(name, handler, request) {
  const { PASSWORD } = process.env;
  if (PASSWORD && GUARDED.test(name) && request.secrets.password !== PASSWORD)
    throw failure("PERMISSION_DENIED", "the secret `password` is missing or wrong");
  const volume = request.volumeId || request.sourceVolumeId || request.name;
  if (!volume) return handler(request);
  if (busy.has(volume)) throw failure("ABORTED", `another call for ${volume} is under way`);
  busy.add(volume);
  try {
    console.log(name, volume);
    return await handler(request);
  } finally {
    busy.delete(volume);
  }
}

const services = loadSync(PROTO, { enums: String, longs: Number, defaults: true });
const server = new grpc.Server();
const controller = style === "block" ? blockController(store, zone) : {};
for (const [service, handlers] of Object.entries({
  Identity: identity,
  Controller: controller,
  Node: node,
})) {
  const methods = Object.entries(handlers).map(([name, handler]) => [
    name,
    ({ request }, done) =>
      void answer(name, handler, request).then((result) => done(null, result ?? {}), done),
  ]);
  server.addService(services[`csi.v1.${service}`], Object.fromEntries(methods));
}
rmSync(socket, { force: true });
server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
});

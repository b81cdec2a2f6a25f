import { sampleGroup } from "@drover/model/testing";
import { expect } from "chai";
import { localStateOf } from "./local-state.js";

const ofContainer = (config) =>
  localStateOf(sampleGroup({ task: { Driver: "docker", Config: { image: "app", ...config } } }));

describe("a group's local state", () => {
  it("is any volume, and a disk that would follow it", () => {
    const groups = [
      { Volumes: { data: { Type: "host", Source: "data" } } },
      { EphemeralDisk: { Migrate: true } },
      {},
    ];
    expect(groups.map((group) => localStateOf(sampleGroup({ group })))).to.eql([
      "a volume",
      "a sticky disk",
      undefined,
    ]);
  });

  it("is what a container mounts from outside its allocation", () => {
    const outside = [
      { volumes: ["/srv/data:/data"] },
      { volumes: ["local:/data"], volume_driver: "local" },
      { volumes: ["local/../../../../srv:/data"] },
      { mount: [{ type: "volume", source: "data", target: "/data" }] },
      { mount: [{ type: "bind", source: "/srv", target: "/data" }] },
    ];
    const inside = [
      { volumes: ["local/conf:/etc/conf", "../alloc/data:/data", "conf:/conf"] },
      {
        mount: [
          { type: "tmpfs", target: "/tmp" },
          { type: "bind", source: "secrets/key", target: "/key" },
        ],
      },
    ];
    expect(outside.filter((config) => !ofContainer(config))).to.eql([]);
    expect(inside.filter(ofContainer)).to.eql([]);
  });
});

import { expect } from "chai";
import { readVolumeFile } from "./volume-file.js";

const read = (text) => readVolumeFile({ name: "volume.hcl", bytes: Buffer.from(text) });
const CAPABILITY = 'capability {\naccess_mode = "single-node-writer"\nattachment_mode = "file-system"\n}';
const LEAST = `type = "csi"\nid = "data"\nplugin_id = "disks"\n${CAPABILITY}\n`;
const zone = (name) => ({ Segments: { "topology.example/zone": name } });

describe("a volume's file", () => {
  const whole = {
    ID: "data[0]",
    Name: "data",
    Namespace: "apps",
    PluginID: "disks",
    ExternalID: "vol-1",
    RequestedCapacityMin: 10 * 2 ** 30,
    RequestedCapacityMax: 20e9,
    SnapshotID: "snap-1",
    CloneID: "",
    RequestedCapabilities: [{ AccessMode: "single-node-writer", AttachmentMode: "file-system" }],
    MountOptions: { FSType: "ext4", MountFlags: ["noatime"] },
    RequestedTopologies: { Required: [zone("a"), zone("b")], Preferred: [zone("a")] },
    Secrets: { key: "${literal}" },
    Parameters: { iops: "100" },
    Context: { server: "nfs" },
  };

  it("gives every field of a CSI volume", () => {
    const topology = (name) => `topology { segments { "topology.example/zone" = "${name}" } }`;
    const text = `
      id = "data[0]"
      name = "data"
      namespace = "apps"
      type = "csi"
      plugin_id = "disks"
      external_id = "vol-1"
      capacity_min = "10GiB"
      capacity_max = "20G"
      snapshot_id = "snap-1"
      ${CAPABILITY}
      mount_options {
        fs_type = "ext4"
        mount_flags = ["noatime"]
      }
      topology_request {
        required {
          ${topology("a")}
          ${topology("b")}
        }
        preferred { ${topology("a")} }
      }
      secrets { key = "\${literal}" }
      parameters = { iops = 100 }
      context { server = "nfs" }`;
    expect(read(text)).to.eql({ type: "csi", spec: whole });
  });

  it("gives the same in JSON", () => {
    const listOf = (...names) => [{ topology: names.map((name) => ({ segments: [zone(name).Segments] })) }];
    const json = {
      id: "data[0]",
      name: "data",
      namespace: "apps",
      type: "csi",
      plugin_id: "disks",
      external_id: "vol-1",
      capacity_min: 10 * 2 ** 30,
      capacity_max: "20 GB",
      snapshot_id: "snap-1",
      capability: [{ access_mode: "single-node-writer", attachment_mode: "file-system" }],
      mount_options: { fs_type: "ext4", mount_flags: ["noatime"] },
      topology_request: [{ required: listOf("a", "b"), preferred: listOf("a") }],
      secrets: [whole.Secrets],
      parameters: whole.Parameters,
      context: whole.Context,
    };
    expect(read(JSON.stringify(json)).spec).to.eql(whole);
  });

  it("gives a host volume's constraints as a job's are written", () => {
    const { type, spec } = read(
      'type = "host"\nname = "data"\nconstraint {\nattribute = "${meta.rack}"\nregexp = "r[12]"\n}',
    );
    expect(type).to.equal("host");
    expect(spec.Constraints).to.eql([{ LTarget: "${meta.rack}", Operand: "regexp", RTarget: "r[12]" }]);
  });

  for (const [text, said] of [
    ['id = "data"', "what type of volume"],
    ['type = "nfs"', 'type must be "csi" or "host"'],
    ['type = "csi"\nid = "data"\nplugin_id = "disks"', "capability is required"],
    [`${LEAST}snapshot_id = "a"\nclone_id = "b"`, "only one of snapshot_id and clone_id"],
    [`${LEAST}capacity_min = "lots"`, 'capacity_min must be a size such as "10GiB"'],
    [`${LEAST}capacity_min = "2G"\ncapacity_max = "1G"`, "capacity_max must be at least"],
    [`${LEAST}topology_request { required { topology { segments {} } } }`, "missing segments"],
    [`${LEAST}topology_request { required { segments { a = "b" } } }`, "required holds only topology blocks"],
    [`${LEAST}plugin_di = "disks"`, 'Did you mean "plugin_id"'],
    ['type = "host"\nname = "data"\nparameters { mode = "rwx" }', "an octal mode"],
    ['type = "host"\nname = "data"\nplugin_id = "lvm"', 'one of "mkdir"'],
  ])
    it(`is refused with: ${said}`, () => {
      expect(() => read(text)).to.throw(said);
    });
});

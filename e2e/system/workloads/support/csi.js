// The example CSI plugin as a job, and jobs that use its volumes.
import { join } from "node:path";
import { shellJob } from "../../../support/jobs.js";
import { CHECKOUT } from "../../../support/npm-start.js";
import { ONCE } from "../../../support/workloads.js";

export const EXAMPLE = join(CHECKOUT, "examples/csi-plugin");
export const PASSWORD = "open-sesame";
/** A mount flag that means nothing to the kernel, and can be searched for. */
export const SECRET_FLAG = "x-token=hunter2";

/** `plugin` is its `csi_plugin` block, and `args` are for the program. */
export function pluginJob(ID, plugin, args, task = {}) {
  return shellJob(ID, "", {
    type: plugin.Type === "controller" ? "service" : "system",
    task: {
      Config: {
        command: process.execPath,
        args: [join(EXAMPLE, "plugin.js"), "--node-id", "${node.unique.name}", ...args],
      },
      Env: { PASSWORD },
      Resources: { CPU: 100, MemoryMB: 200 },
      CSIPluginConfig: plugin,
      ...task,
    },
  });
}

/** Its script runs in a sandbox, with the volume at /data. */
export function userJob(ID, Source, script, { type = "batch", count, volume, task } = {}) {
  const data = {
    Type: "csi",
    Source,
    AccessMode: "single-node-writer",
    AttachmentMode: "file-system",
    ...volume,
  };
  return shellJob(ID, script, {
    type,
    count,
    group: { Volumes: { data: { Name: "data", ...data } }, ...(type === "batch" && ONCE) },
    task: {
      Driver: "exec",
      Resources: { CPU: 10, MemoryMB: 32 },
      VolumeMounts: [{ Volume: "data", Destination: "/data" }],
      ...task,
    },
  });
}

export function volumeFile(id, plugin, more = "", mode = "single-node-writer") {
  return `
    type      = "csi"
    id        = "${id}"
    name      = "${id}"
    plugin_id = "${plugin}"
    capability {
      access_mode     = "${mode}"
      attachment_mode = "file-system"
    }
    mount_options { mount_flags = ["noatime", "${SECRET_FLAG}"] }
    secrets { password = "${PASSWORD}" }
    ${more}`;
}

/** What a test does to a cluster that has such a plugin. */
export function operatorOf(cluster) {
  async function logOf({ ID, TaskStates }) {
    const response = await cluster.server.fetch(
      `/v1/client/fs/cat/${ID}?path=alloc/logs/${Object.keys(TaskStates)[0]}.stdout.0`,
    );
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  }
  /** All that any command has printed. */
  const printed = [];
  return {
    logOf,
    printed,
    /** Gives the output of a command line that must end with `code`. */
    cli: async (line, { input, code = 0 } = {}) => {
      const result = await cluster.server.drover(line.split(" "), { input });
      const output = result.stdout + result.stderr;
      printed.push(output);
      if (result.code !== code) throw new Error(`${line} exited with ${result.code}:\n${output}`);
      return output;
    },
    /** Gives what a batch job printed. */
    outputOf: async (job) => {
      await cluster.register(job);
      return logOf((await cluster.allocations(job.ID, "complete"))[0]);
    },
  };
}

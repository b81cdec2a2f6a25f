// The real machine, as templates reach it.
import { constants } from "node:fs";
import { mkdir, open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import {
  type Clock,
  type Dictionary,
  DroverError,
  type NetworkDevice,
  readNetworkDevices,
  withDeadline,
} from "@drover/base";
import { MAX_FILE_BYTES } from "@drover/template";
import type { NodeContext } from "../allocations/context.js";
import { findOwner } from "../artifacts/owner.js";
import { outputOfTool } from "../artifacts/tool.js";
import { watchPath } from "../files/changes.js";
import { reworded } from "../files/confine.js";
import { readPart, requireRegular } from "../files/read-file.js";
import type { Outside } from "./outside.js";
import type { TemplateSettings } from "./settings.js";
import { Templating } from "./templating.js";

const PLUGIN_TIMEOUT_MS = 30_000;
const { O_RDONLY, O_WRONLY, O_CREAT, O_APPEND, O_TRUNC, O_NONBLOCK } = constants;

export function systemTemplating(node: NodeContext, settings: TemplateSettings): Templating {
  return new Templating(node, settings, systemOutside(node.world.clock, node.host.environment));
}

export function systemOutside(clock: Clock, env: Dictionary<string>): Outside {
  let known = { devices: [] as NetworkDevice[], untilMs: -Infinity };
  return {
    async read(path, maxBytes) {
      try {
        // Merely opening a FIFO or a device has effects.
        requireRegular(path, await stat(path));
        const file = await open(path, O_RDONLY | O_NONBLOCK);
        return await readPart(file, path, 0, maxBytes).finally(() => file.close());
      } catch (error) {
        throw reworded(error, path);
      }
    },
    watch: (path, onChange) => watchPath(clock, path, onChange),

    async write({ path, content, mode, append }, { uid, gid }) {
      await mkdir(dirname(path), { recursive: true });
      const file = await open(path, O_WRONLY | O_CREAT | O_NONBLOCK | (append ? O_APPEND : O_TRUNC), 0o600);
      try {
        await file.chown(uid, gid);
        await file.chmod(mode);
        await file.writeFile(content);
      } finally {
        await file.close();
      }
    },

    ownerOf: async (user, group, signal) => ({
      uid: (await findOwner(user, env, signal))?.uid ?? -1,
      gid: (await findOwner(group && `0:${group}`, env, signal))?.gid ?? -1,
    }),

    run(command, signal) {
      const reason = (): Error =>
        new DroverError("invalid", `it did not finish in ${PLUGIN_TIMEOUT_MS / 1000}s`);
      return withDeadline({ clock, signal, timeoutMs: PLUGIN_TIMEOUT_MS, reason }, async (inTime) => {
        const chunks: Uint8Array[] = [];
        let size = 0;
        try {
          for await (const chunk of outputOfTool(command, env, inTime)) {
            if ((size += chunk.length) > MAX_FILE_BYTES)
              throw new DroverError("invalid", "its output is too large");
            chunks.push(chunk);
          }
        } finally {
          inTime.throwIfAborted();
        }
        return Buffer.concat(chunks);
      });
    },

    async sockaddr(template) {
      const { fillAddressTemplate } = await import("@drover/template/sockaddr");
      // Reading them runs a program, which a loop must not do at every turn.
      if (clock.monotonicMs() > known.untilMs)
        known = { devices: readNetworkDevices(), untilMs: clock.monotonicMs() + 1000 };
      return fillAddressTemplate(template, known.devices);
    },
  };
}

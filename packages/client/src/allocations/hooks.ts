import { consulSockets } from "../connect/sockets.js";
import { consulLogins } from "../consul/hooks.js";
import type { Hook } from "../hooks.js";
import { groupNetwork } from "../networks/hook.js";
import { groupServices } from "../services/hook.js";
import { csiVolumes } from "../storage/hook.js";
import { keptSecrets } from "../tasks/secrets.js";
import { templateEngine } from "../templates/hooks.js";
import { vaultRevocation } from "../vault/hooks.js";
import type { AllocationContext } from "./context.js";
import { stickyDisk } from "./sticky-disk.js";

/** Logs and files stay readable until the allocation is collected. Secrets go at once. */
const sharedFolder: Hook<AllocationContext> = {
  name: "allocation folder",
  setUp: ({ folder }) => folder.create(),
  tearDown: ({ folder }) => folder.unmountSecrets(),
};

const exclusiveCores: Hook<AllocationContext> = {
  name: "cores",
  async setUp({ node, assignment: { ID, AllocatedResources } }) {
    const cores = Object.values(AllocatedResources.Tasks).flatMap(({ Cpu }) => Cpu.ReservedCores);
    node.sharedCores.claim(ID, cores);
  },
  tearDown: async ({ node, assignment }) => node.sharedCores.claim(assignment.ID, []),
};

export const folderHooks: readonly Hook<AllocationContext>[] = [sharedFolder, stickyDisk];

/** Set up before the tasks are started or found again, and torn down once all are dead. */
export const allocationHooks: readonly Hook<AllocationContext>[] = [
  exclusiveCores,
  ...folderHooks,
  keptSecrets,
  templateEngine,
  csiVolumes,
  groupNetwork,
  groupServices,
  consulLogins,
  consulSockets,
  vaultRevocation,
];

// Creating, registering and deleting dynamic host volumes. The row comes first, and a duty brings the node into line.
import type { InputOf } from "@drover/api";
import { DroverError, present, quote } from "@drover/base";
import { type CommandBody, existingHostVolume, lacksHostVolume, type Tables } from "@drover/fsm";
import {
  ALL_NODES_POOL,
  DEFAULT_NODE_POOL,
  isAboutOneNode,
  isSilent,
  MKDIR,
  takesPlacements,
} from "@drover/model";
import { compileCondition } from "@drover/scheduler";
import type { Returned } from "../operations/answering.js";
import { indexed, type WriteContext, type WriteHandlers, type Written } from "../operations/writing.js";
import { hostVolumeView } from "./views.js";
import { awaitState } from "./waiting.js";

/** Well within a write's deadline. */
const NODE_PATIENCE_MS = 4000;
const MOST_CANDIDATES = 256;
const USUAL_CAPABILITY = { AccessMode: "single-node-writer", AttachmentMode: "file-system" } as const;

type Spec = CommandBody<"hostVolume.update">;

export const hostVolumeWrites: WriteHandlers<`hostVolumes.${"create" | "register" | "delete"}`> = {
  "hostVolumes.create"(context, input) {
    const spec = specIn(input, MKDIR);
    if (spec.HostPath && !spec.ID)
      throw new DroverError("invalid", "host_path is for a folder that exists.", {
        hint: "Register it instead.",
      });
    return put(context, spec);
  },

  "hostVolumes.register"(context, input) {
    const spec = specIn(input, "");
    if (!spec.NodeID) throw new DroverError("invalid", "cannot register volume: node ID is required");
    if (!spec.HostPath) throw new DroverError("invalid", "cannot register volume: host path is required");
    if (Object.keys(spec.Parameters).length > 0)
      throw new DroverError("invalid", "cannot register volume: parameters are for one that is created");
    return put(context, spec);
  },

  async "hostVolumes.delete"(context, { params: { namespace: Namespace, id: ID, force: Force } }) {
    const written = await context.commit("hostVolume.remove", { Namespace, ID, Force });
    const problem = await outcomeOf(context, ID);
    if (!problem) return indexed(written);
    if (Force) {
      await context.commitAside("hostVolume.remove", { Namespace, ID, Force });
      return indexed(written);
    }
    const hint = "The servers go on trying. With -force, the volume is forgotten and its files stay.";
    throw new DroverError("conflict", `The node cannot remove the volume: ${problem}`, { hint });
  },
};

function specIn({ params, body }: InputOf<"hostVolumes.create">, PluginID: Spec["PluginID"]): Spec {
  const given = present(body.Volume, "the body's schema asks for a volume");
  const { Namespace, RequestedCapabilities: asked } = given;
  return {
    ...given,
    PluginID,
    Namespace: Namespace || params.namespace,
    RequestedCapabilities: asked.length > 0 ? asked : [USUAL_CAPABILITY],
  };
}

async function put(context: WriteContext, Spec: Spec): Promise<Written<Returned<"hostVolumes.create">>> {
  const { state, commit, commitAside } = context;
  const { index, result: ID } = await (Spec.ID
    ? commit("hostVolume.update", Spec)
    : commit("hostVolume.add", {
        Spec,
        NodeIDs: context.isDecided() ? [] : candidatesFor(state.tables, Spec),
      }));
  const ref = { Namespace: Spec.Namespace, ID };
  const problem = await outcomeOf(context, ID);
  if (problem) {
    if (!Spec.ID) await commitAside("hostVolume.remove", { ...ref, Force: true });
    throw new DroverError("invalid", `The node cannot offer the volume: ${problem}`);
  }
  const Volume = hostVolumeView(
    state.tables,
    existingHostVolume(state.tables, ref),
    context.principal.rights,
  );
  return indexed({ index, result: { Volume, Warnings: "" } });
}

/** Gives the node's problem, if it has told of one by then. */
async function outcomeOf(context: WriteContext, id: string): Promise<string | undefined> {
  await awaitState(context, NODE_PATIENCE_MS, (tables) => {
    const { State, Problem } = tables.hostVolumes.get(id) ?? {};
    return Boolean(Problem) || (State !== "pending" && State !== "deleting");
  });
  return context.state.tables.hostVolumes.peek(id)?.Problem;
}

/** Those with the fewest volumes first. */
function candidatesFor(tables: Tables, { Name, NodeID, NodePool, Constraints }: Spec): string[] {
  const named = tables.nodes.peek(NodeID);
  if (NodeID && !named) throw new DroverError("invalid", `node ${quote(NodeID)} does not exist`);
  if (named && isSilent(named)) throw new DroverError("conflict", `node ${quote(NodeID)} is ${named.Status}`);
  const pool = NodePool || (named ? ALL_NODES_POOL : DEFAULT_NODE_POOL);
  const tests = Constraints.filter(isAboutOneNode).map(compileCondition);
  const inPool = (named ? [named] : [...tables.nodes.scan()].filter(takesPlacements)).filter(
    (node) => pool === ALL_NODES_POOL || node.NodePool === pool,
  );
  const suitable = inPool.filter((node) => tests.every((holds) => holds(node)));
  const free = suitable.map(({ ID }) => ID).filter((id) => lacksHostVolume(tables, id, Name));
  const load = (id: string): number => tables.hostVolumes.count("node", id);
  if (free.length > 0) return free.sort((a, b) => load(a) - load(b)).slice(0, MOST_CANDIDATES);
  throw new DroverError(
    "conflict",
    `no node meets constraints: of ${inPool.length} in node pool ${quote(pool)}, ${inPool.length - suitable.length} did not match, and ${suitable.length} already had a volume named ${quote(Name)}`,
  );
}

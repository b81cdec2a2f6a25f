// The operations that an agent answers by itself.
import {
  type AgentHealth,
  type Health,
  type InputOf,
  openApiDocument,
  type OperationName,
  parseRequest,
  type Request,
  type ResultOf,
} from "@drover/api";
import { DroverError, FEATURE_LEVEL, formatAddress, parseAddress, VERSION } from "@drover/base";
import { readJobFile } from "@drover/jobspec";
import { Job, parseJob, spellOut, type WrittenJob } from "@drover/model";
import { withoutSecrets } from "./config/index.js";
import { DEFAULT_RPC_PORT } from "./config/schema/network.js";
import type { Roles } from "./roles.js";

type LocalName = OperationName<"agent">;

const handlers: {
  readonly [N in LocalName]: (roles: Roles, input: InputOf<N>) => ResultOf<N> | Promise<ResultOf<N>>;
} = {
  "agent.self": async ({ config, server, client }) => ({
    config: { ...withoutSecrets(config), Version: { Version: VERSION } },
    member: server?.member() ?? null,
    stats: {
      ...(await server?.stats()),
      ...(client && { client: client.stats() }),
      runtime: {
        arch: process.arch,
        "kernel.name": process.platform,
        version: `node ${process.version}`,
        feature_level: String(FEATURE_LEVEL),
      },
    },
  }),

  "agent.servers": (roles) => clientOf(roles).servers().toSorted(),
  "agent.setServers"(roles, { params }) {
    clientOf(roles).hearOf(params.address.map((text) => formatAddress(parseAddress(text, DEFAULT_RPC_PORT))));
    return null;
  },
  "agent.openApi": () => openApiDocument(),

  "agent.health": ({ server, client }, { params: { type } }) => ({
    ...((type === "" ? server : type === "server") && {
      server: health("server", server?.hasLeader(), "no leader"),
    }),
    ...((type === "" ? client : type === "client") && {
      client: health("client", client?.isConnected(), "no known servers"),
    }),
  }),

  "metrics.summary": async ({ metrics }) => (await metrics.publisher()).summary(),
  "metrics.prometheus": async ({ metrics }) => (await metrics.publisher()).prometheus(),

  "jobs.parse"(_, { body: { JobHCL, Variables, VariableFlags: flags, Canonicalize, HCLv1: hcl1 } }) {
    const files = Variables === "" ? [] : [{ name: "variables", bytes: Buffer.from(Variables) }];
    const file = readJobFile({
      name: "input.hcl",
      bytes: Buffer.from(JobHCL),
      variables: { files, flags },
      hcl1,
    });
    if (!Canonicalize) return spellOut(Job, file.job);
    file.check();
    return parseJob(file.job).record as WrittenJob;
  },
};

export async function answerLocally<N extends LocalName>(
  roles: Roles,
  request: Request<N>,
): Promise<ResultOf<N>> {
  return handlers[request.name](roles, parseRequest(request));
}

/** Load balancers judge an agent's health by the status alone. */
export function statusOf(name: LocalName, result: unknown): number {
  const isAiling =
    name === "agent.health" && Object.values(result as AgentHealth).some(({ ok }: Health) => !ok);
  return isAiling ? 500 : 200;
}

function clientOf({ client }: Roles): NonNullable<Roles["client"]> {
  if (!client) throw new DroverError("invalid", "This agent is not a client.");
  return client;
}

/** `isWell` is undefined if the agent does not have the role. */
function health(role: string, isWell: boolean | undefined, ailment: string): Health {
  return {
    ok: isWell === true,
    message: isWell ? "ok" : isWell === undefined ? `${role} not enabled` : ailment,
  };
}

// Which region is to answer a request.
import { isOperation, type OperationName, parseRequest, type Request } from "@drover/api";
import { DroverError, isDictionary, lookUp, quote } from "@drover/base";
import type { Tables } from "@drover/fsm";
import type { ServerContext } from "../context.js";

/** What a job says when it does not care. Any region answers to it, unless one has that name. */
const ANYWHERE = "global";

const WHOLLY_REPLICATED =
  /^(acl\.bootstrap$|(namespaces|nodePools|aclPolicies|aclRoles|authMethods|bindingRules)\.)/;

export function noPathTo(region: string, known: readonly string[]): DroverError {
  return new DroverError(
    "invalid",
    `No path to region ${quote(region)}: this cluster knows ${known.map(quote).join(", ")}.`,
    {
      hint: 'Regions meet by "server join".',
    },
  );
}

/** Undefined for this server's own. */
export function foreignRegionOf(
  { federation, options, state }: ServerContext,
  request: Request,
): string | undefined {
  const { atlas, authority } = federation;
  const own = options.self.region;
  const named = lookUp(request.params, "region") || (atlas.all.length > 0 ? regionInBody(request) : "");
  if (named && named !== own) {
    if (atlas.regions.includes(named)) return named;
    if (named !== ANYWHERE) throw noPathTo(named, atlas.regions);
  }
  if (authority === undefined || !changesWhatIsReplicated(state.tables, request)) return undefined;
  if (lookUp(request.params, "for_authority"))
    throw new DroverError(
      "invalid",
      `The regions disagree on authoritative_region: in ${quote(own)} it is ${quote(authority)}.`,
    );
  return authority;
}

/** Whether it goes to `region` only because that one is authoritative. */
export function isRedirected(
  { federation, state }: ServerContext,
  region: string,
  request: Request,
): boolean {
  const isAskedFor = lookUp(request.params, "region") === region;
  return region === federation.authority && !isAskedFor && changesWhatIsReplicated(state.tables, request);
}

export function requireAddressee({ options: { self } }: ServerContext, region: string): void {
  if (region !== self.region)
    throw new DroverError(
      "unavailable",
      `No path to region ${quote(region)}: the server at ${self.rpcAddress} is now in ${quote(self.region)}.`,
    );
}

/** The request as that region is to get it. */
export function addressedTo<R extends Request>({ federation }: ServerContext, region: string, request: R): R {
  const marks = region === federation.authority && { for_authority: "true" };
  return { ...request, params: { ...request.params, region, ...marks } };
}

/** "global" is what tools fill in, so in a body it asks for nothing. */
function regionInBody(request: Request): string {
  if (!isAmong(request, "jobs.register", "jobs.update", "jobs.plan")) return "";
  const { Region, Job: job } = parseRequest(request).body;
  const [, ofJob] =
    Object.entries(isDictionary(job) ? job : {}).find(([key]) => key.toLowerCase() === "region") ?? [];
  return (
    [Region, ofJob].find((one): one is string => typeof one === "string" && one !== "" && one !== ANYWHERE) ??
    ""
  );
}

function changesWhatIsReplicated(tables: Tables, request: Request): boolean {
  if (!isOperation(request.name, "write")) return false;
  if (isAmong(request, "aclTokens.delete"))
    return tables.aclTokens.peek(parseRequest(request).params.id)?.Global ?? false;
  if (isAmong(request, "aclTokens.create", "aclTokens.update")) {
    const { AccessorID, Global } = parseRequest(request).body;
    return tables.aclTokens.peek(AccessorID)?.Global ?? Global ?? false;
  }
  if (isAmong(request, "acl.login")) {
    const { AuthMethodName: name } = parseRequest(request).body;
    const method = name ? tables.authMethods.peek(name) : tables.authMethods.by("standing", "default")[0];
    return method?.TokenLocality === "global";
  }
  return WHOLLY_REPLICATED.test(request.name);
}

function isAmong<N extends OperationName>(request: Request, ...names: N[]): request is Request<N> {
  return names.includes(request.name as N);
}

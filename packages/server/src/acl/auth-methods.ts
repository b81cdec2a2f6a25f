import type { AuthMethodView, BodyOf } from "@drover/api";
import { formatDuration, nanos } from "@drover/base";
import { type AuthMethod, DEFAULT_TOKEN_NAME_FORMAT, invalid } from "@drover/model";
import { type Catalog, page } from "../lists/listing.js";
import { byId } from "../lists/orders.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import {
  indexed,
  namedAs,
  type WriteContext,
  type WriteHandlers,
  type Written,
} from "../operations/writing.js";
import { aclOf } from "./settings.js";
import { authMethodStub, authMethodView } from "./views.js";

const catalog: Catalog<AuthMethod> = {
  table: (tables) => tables.authMethods,
  order: byId,
  shows: () => true,
  nameOf: ({ Name }) => Name,
  // Anybody may list them, so a filter must not see their configuration.
  views: () => [authMethodStub],
};

export const authMethodReads: ReadHandlers<Under<"authMethods">> = {
  "authMethods.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalog, params, authMethodStub),
  "authMethods.read": (tables, { params }) =>
    authMethodView(found(tables.authMethods.get(params.name), "ACL auth-method")),
};

export const authMethodWrites: WriteHandlers<`authMethods.${"create" | "update" | "delete"}`> = {
  "authMethods.create": (context, { body }) => put(context, body),
  "authMethods.update": (context, { params, body }) =>
    put(context, namedAs(params.name, body, "ACL auth-method")),
  "authMethods.delete": async ({ commit }, { params }) =>
    indexed(await commit("authMethod.delete", { Name: params.name })),
};

async function put(
  context: WriteContext,
  spec: BodyOf<"authMethods.create">,
): Promise<Written<AuthMethodView>> {
  const { shortestTtl, longestTtl } = aclOf(context);
  const old = context.state.tables.authMethods.get(spec.Name);
  const TokenLocality = spec.TokenLocality ?? old?.TokenLocality;
  const MaxTokenTTL = spec.MaxTokenTTL || (old?.MaxTokenTTL ?? nanos(0));
  const Config = spec.Config ?? old?.Config;
  const [ttl, shortest, longest] = [MaxTokenTTL, shortestTtl, longestTtl].map(formatDuration);
  const problems = [
    !spec.Type && !old && "invalid token type '': it must be JWT",
    !TokenLocality && "invalid token locality '': it must be local or global",
    !Config && "missing auth method Config",
    (MaxTokenTTL === 0 || MaxTokenTTL < shortestTtl || MaxTokenTTL > longestTtl) &&
      `invalid MaxTokenTTL value '${ttl}' (should be between ${shortest} and ${longest})`,
  ].filter((problem) => problem !== false);
  if (problems.length > 0 || !TokenLocality || !Config) throw invalid("The auth method", problems);
  const { index, result } = await context.commit("authMethod.put", {
    Name: spec.Name,
    Type: "JWT",
    TokenLocality,
    TokenNameFormat: spec.TokenNameFormat || (old?.TokenNameFormat ?? DEFAULT_TOKEN_NAME_FORMAT),
    MaxTokenTTL,
    Default: spec.Default,
    Config,
  });
  return { index, result: authMethodView(result) };
}

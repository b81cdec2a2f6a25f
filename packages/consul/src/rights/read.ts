import { escapePath, failing, quote } from "@drover/base";
import type { Consul } from "../consul.js";
import type { ConsulRights } from "./judge.js";
import { parseRules, type Rule } from "./rules.js";

const GLOBAL_MANAGEMENT = "00000000-0000-0000-0000-000000000001";

interface Link {
  readonly ID: string;
  readonly Name: string;
}

/** A token or a role. */
interface Holder {
  readonly Namespace?: string;
  readonly Policies?: readonly Link[] | null;
  readonly Roles?: readonly Link[] | null;
  readonly ServiceIdentities?: readonly { readonly ServiceName: string }[] | null;
}

/** The token reads itself. Its roles and policies are read with the agent's, which needs `acl = "read"`. */
export async function readRights(consul: Consul, token: string, signal: AbortSignal): Promise<ConsulRights> {
  const { value: self } = await consul
    .call<Holder>({ method: "GET", path: "/v1/acl/token/self", token, isGlobal: true }, signal)
    .catch(failing("unable to read consul token"));
  const namespace = self.Namespace ?? "";
  const read = async <T>(kind: "role" | "policy", { ID, Name }: Link): Promise<T> => {
    const call = { method: "GET", path: `/v1/acl/${kind}/${escapePath(ID)}`, namespace } as const;
    const hint = 'The token in the servers\' consul block needs acl = "read".';
    return (await consul.call<T>(call, signal).catch(failing(`unable to read ${kind} ${quote(Name)}`, hint)))
      .value;
  };

  const isManagement = ({ Policies }: Holder): boolean =>
    !!Policies?.some(({ ID }) => ID === GLOBAL_MANAGEMENT);
  const holders = [self];
  for (const link of isManagement(self) ? [] : (self.Roles ?? []))
    holders.push(await read<Holder>("role", link));
  if (holders.some(isManagement)) return { isManagement: true, namespace, rules: [] };

  const rules = [holders.flatMap(({ ServiceIdentities }) => ServiceIdentities?.map(ruleOfIdentity) ?? [])];
  const links = new Map(holders.flatMap(({ Policies }) => Policies ?? []).map((link) => [link.ID, link]));
  for (const link of links.values())
    rules.push(parseRules((await read<{ Rules: string }>("policy", link)).Rules));
  return { isManagement: false, namespace, rules: rules.flat() };
}

function ruleOfIdentity({ ServiceName: text }: { readonly ServiceName: string }): Rule {
  return { namespace: undefined, resource: "service", pattern: { text, isPrefix: false }, policy: "write" };
}

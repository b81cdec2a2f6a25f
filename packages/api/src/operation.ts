// What is declared about one API operation. Routing, forwarding, blocking and the SDK derive from it.
import { type Dictionary, mapValues, minutes } from "@drover/base";
import { type Block, block, DEFAULT_NAMESPACE, type Fields, string } from "@drover/model";
import type { Permission } from "./access/permission.js";
import { count, duration, flag, type Params, text } from "./params.js";

export type Kind =
  /** Answered from the replicated state, by any server. It can block. */
  | "read"
  /** Answered by the leader, exactly once. */
  | "write"
  /** Answered by any server. It is about the servers themselves, and is safe to repeat. */
  | "server"
  /** Answered by the client that is named, or that holds the allocation, as a stream of bytes. */
  | "node"
  /** Answered by any server, as a stream that has no end. */
  | "feed"
  /** Answered by a server, with an archive of any size streaming out or in. */
  | "backup"
  /** Answered by the agent that was asked. */
  | "agent";

/**
 * In a path, `:name` is one segment, and `*name` may hold slashes, as job IDs do. PUT also accepts POST.
 * A route that ends in `?key=value` takes the requests that say so from the route without it.
 */
export type Route = `${"GET" | "PUT" | "DELETE"} /${"v1" | ".well-known"}/${string}`;

export interface Operation {
  readonly kind: Kind;
  readonly route: Route;
  /** Another path for it, with the same variables. */
  readonly alsoAt?: Route;
  /** Nomad's clients ask for it with GET, although it changes something. */
  readonly isAlsoGet?: true;
  readonly permission: Permission;
  /** What it needs besides, given its parameters. */
  readonly alsoNeeds?: (params: Dictionary<unknown>) => Permission | undefined;
  /** It is refused while ACLs are off. */
  readonly needsAcls?: true;
  readonly params: Params;
  readonly body?: Block;
  /** No body at all counts as `{}`. */
  readonly isBodyOptional?: true;
  /** For how many milliseconds a server may wait for other programs, such as Vault or a CSI plugin. */
  readonly consults?: number;
  /** For one that an agent answers by itself: it does something there, so it is never sent twice. */
  readonly acts?: true;
  /** For one that a node answers: the caller holds a websocket, and talks to a command while it runs. */
  readonly isInteractive?: true;
  /** A body that is passed on as it comes, unparsed. */
  readonly upload?: Upload;
  readonly returns: Returns<unknown>;
}

export interface Upload<Name extends string = string> {
  readonly contentType: string;
  /** What the SDK calls it. */
  readonly name: Name;
}

export interface Returns<T> {
  readonly contentType: string;
  /** The usual answer comes under a failing status if the news is bad, for load balancers. */
  readonly isVerdict?: true;
  /** Never set: it only carries the type. */
  readonly type?: T;
}

/** A body is only ever JSON, so errors name its fields as JSON does, and not as HCL would. */
export function requestBody<F extends Fields>(fields: F): Block<F> {
  return block("request", mapValues(fields, (field, key) => field.hcl(key)) as F);
}

/** Nomad's clients repeat in the body what the URL and headers say. */
export const envelope = { Namespace: string(), Region: string(), SecretID: string() };

export const json = <T>(): Returns<T> => ({ contentType: "application/json" });

export const verdict = <T>(): Returns<T> => ({ ...json<T>(), isVerdict: true });

export const plainText = (contentType: string): Returns<string> => ({ contentType });

/** Plain text, so that a browser never runs what a task wrote. */
export const bytes = (): Returns<Uint8Array> => ({ contentType: "text/plain; charset=utf-8" });

export const archive = (): Returns<Uint8Array> & Upload<"archive"> => ({
  contentType: "application/gzip",
  name: "archive",
});

export const octets = <Name extends string>(name: Name): Upload<Name> => ({
  contentType: "application/octet-stream",
  name,
});

/** Every read takes these. With `index`, it waits until its answer is newer than that, or for `wait`. */
export const blocking = {
  index: count(0),
  wait: duration({ usual: minutes(5), longest: minutes(10) }),
  stale: flag(),
};

export const namespaced = { namespace: text(DEFAULT_NAMESPACE) };

/** In lists that take a namespace, this one stands for all. */
export const ALL_NAMESPACES = "*";

/** Every list takes these, and the server's `page` does what they ask. */
export const listing = {
  prefix: text(),
  /** 0 is no limit. */
  per_page: count(0),
  next_token: text(),
  filter: text(),
  reverse: flag(),
};

// URLs as Go reads and writes them, which is by RFC 3986 and not as a browser does.
import { Fault } from "../errors.js";
import { dict, fixed, type Functions } from "../execution/define.js";
import { percentEncoded } from "../format/escaping.js";
import type { Bytes } from "../values/bytes.js";
import { Mapping } from "../values/value.js";
import { shortText } from "./conversions.js";

type Url = Record<"scheme" | "opaque" | "userinfo" | "host" | "path" | "query" | "fragment", Bytes>;

/** What must be escaped in each part. */
const UNSAFE = {
  userinfo: /[^\w.~$&+,;=-]/g,
  host: /[^\w.~!$&'()*+,;=:[\]<>"-]/g,
  path: /[^\w.~$&+,/:;=@-]/g,
  fragment: /[^\w.~$&+,/:;=?@!()*-]/g,
};

export const urlFunctions: Functions = {
  urlParse: fixed([shortText], (text, { meter }) => {
    meter.spend(20 + text.length);
    const url = parse(text);
    const hostname = url.host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/s, "$1");
    return new Mapping(Object.entries({ ...url, hostname }).map(([key, part]) => [key, meter.made(part)]));
  }),
  urlJoin: fixed([dict], ({ entries }, { meter }) => {
    const part = (key: keyof Url): Bytes => {
      const text = shortText.read(entries.has(key) ? (entries.get(key) ?? null) : "");
      if (text === undefined) throw new Fault(`the ${key} must be a string`);
      meter.spend(5 + text.length);
      return text;
    };
    const [scheme, query, fragment] = [part("scheme"), part("query"), part("fragment")];
    const place = part("opaque") || placeOf(scheme, userOf(part("userinfo")), part("host"), part("path"));
    return (
      (scheme && `${scheme}:`) +
      place +
      (query && `?${query}`) +
      (fragment && `#${escaped(fragment, "fragment")}`)
    );
  }),
};

function parse(text: Bytes): Url {
  const [, written = "", rest = "", query = "", fragment = ""] =
    /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(text) ?? [];
  if (/[^ -~\x80-\xff]/.test(rest + query)) malformed("it has a control character");
  const url = {
    scheme: written.toLowerCase(),
    opaque: "",
    userinfo: "",
    host: "",
    path: "",
    query,
    fragment: unescaped(fragment),
  };
  if (written && !rest.startsWith("/")) return { ...url, opaque: rest };
  if (/^[^/]*:/.test(rest)) malformed("it has a colon but no scheme");
  const [, userinfo, host, path = rest] =
    (written || !rest.startsWith("///") ? /^\/\/(?:([^/]*)@)?([^/]*)(.*)$/s.exec(rest) : null) ?? [];
  return { ...url, userinfo: userOf(userinfo ?? ""), host: hostOf(host ?? ""), path: unescaped(path) };
}

function hostOf(host: Bytes): Bytes {
  if (!(host.startsWith("[") ? /\](?::\d*)?$/ : /^[^:]*$|:\d*$/).test(host))
    malformed("its host or port is not one");
  if (host.replace(/%(?:25|[89a-f].)|[\x80-\xff]/gi, "").search(UNSAFE.host) >= 0)
    malformed("its host is not one");
  return unescaped(host);
}

/** Gives it with only what must be escaped. */
function userOf(userinfo: Bytes): Bytes {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(userinfo)) malformed("its user is not one");
  const colon = userinfo.indexOf(":");
  const parts = colon < 0 ? [userinfo] : [userinfo.slice(0, colon), userinfo.slice(colon + 1)];
  return parts.map((part) => escaped(unescaped(part), "userinfo")).join(":");
}

function placeOf(scheme: Bytes, user: Bytes, host: Bytes, path: Bytes): Bytes {
  const written = path === "*" ? path : escaped(path, "path");
  if (!scheme && !user && !host) return /^[^/]*:/.test(written) ? `./${written}` : written;
  const slash = host && path && !path.startsWith("/") ? "/" : "";
  return (user || host || path ? "//" : "") + (user && `${user}@`) + escaped(host, "host") + slash + written;
}

function escaped(text: Bytes, part: keyof typeof UNSAFE): Bytes {
  return text.replace(UNSAFE[part], percentEncoded);
}

function unescaped(text: Bytes): Bytes {
  return text.replace(/%([\da-f]{2})?/gi, (_, code?: string) =>
    code === undefined ? malformed("it has a % that is no escape") : String.fromCharCode(parseInt(code, 16)),
  );
}

function malformed(reason: string): never {
  throw new Fault(`the URL is malformed: ${reason}`);
}

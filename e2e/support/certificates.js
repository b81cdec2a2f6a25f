// A CA and its certificates, made by drover's own commands.
import { equal } from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { drover } from "./drover.js";

/** Gives the paths `{ca, cert, key}` for each of `server`, `client` and `cli`. Agents' also name `addresses`. */
export async function makeCertificates(folder, addresses = []) {
  mkdirSync(folder, { recursive: true });
  const tls = async (...args) => {
    const { code, stderr } = await drover(["tls", ...args], { cwd: folder });
    equal(code, 0, stderr);
  };
  await tls("ca", "create");
  const make = async (role) => {
    const names = role === "cli" ? [] : addresses.map((address) => `-additional-ipaddress=${address}`);
    await tls("cert", "create", `-${role}`, ...names);
    const stem = join(folder, `global-${role}-nomad`);
    return [role, { ca: join(folder, "nomad-agent-ca.pem"), cert: `${stem}.pem`, key: `${stem}-key.pem` }];
  };
  return Object.fromEntries(await Promise.all(["server", "client", "cli"].map(make)));
}

/** With every check on. */
export function tlsBlock({ ca, cert, key }) {
  return `
    tls {
      http                   = true
      rpc                    = true
      verify_server_hostname = true
      verify_https_client    = true
      ca_file                = ${JSON.stringify(ca)}
      cert_file              = ${JSON.stringify(cert)}
      key_file               = ${JSON.stringify(key)}
    }`;
}

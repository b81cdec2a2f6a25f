// From the files that a `tls` block names to what an agent speaks TLS with.
import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import {
  lookUp,
  messageOf,
  outOfDate,
  readCertificates,
  readKeyPair,
  toMillis,
  unusableFile,
  type World,
} from "@drover/base";
import { misnamed, namesIn, rehearse, type TlsMaterial } from "@drover/rpc";
import { ciphersOf, type Tls } from "../config/schema/tls.js";

/** For the codes of OpenSSL that do not say what to change. */
const DISTRUST = {
  INVALID_PURPOSE: "its extended key usage must have clientAuth, and a server's also serverAuth",
};

/** Who is to show the certificate to other agents. */
export interface Bearer {
  readonly role: "server" | "client";
  readonly region: string;
}

/** Rejects, naming the file, if the agent could not work with what they hold. */
export async function loadMaterial(
  { clock, log }: Pick<World, "clock" | "log">,
  tls: Tls,
  { role, region }: Bearer,
): Promise<TlsMaterial> {
  const nowMs = toMillis(clock.now());
  const pair = readKeyPair(tls.CertFile, tls.KeyFile);
  const unfit = (reason: string, hint?: string): Error =>
    unusableFile("certificate", tls.CertFile, reason, hint);
  const lapse = outOfDate(pair.chain, nowMs);
  if (lapse) throw unfit(lapse);

  const authorities = tls.CAFile === "" ? [] : readCertificates("CA", tls.CAFile);
  const lapses = authorities.map((authority) => outOfDate(authority, nowMs));
  if (lapses[0] && lapses.every(Boolean)) throw unusableFile("CA", tls.CAFile, lapses[0]);

  const material: TlsMaterial = {
    ...pair,
    authorities,
    minVersion: tls.TLSMinVersion === "tls13" ? "TLSv1.3" : "TLSv1.2",
    ciphers: ciphersOf(tls),
  };
  try {
    createSecureContext({ cert: material.chain, key: material.key });
  } catch (error) {
    throw unfit(messageOf(error));
  }
  if (!tls.EnableRPC) return material;

  const distrust = await rehearse(material, role);
  const names = namesIn(new X509Certificate(pair.chain).toLegacyObject());
  const kind = role === "server" ? "servers" : "agents";
  const objection = distrust
    ? `an agent that trusts ${JSON.stringify(tls.CAFile)} would refuse it (${lookUp(DISTRUST, distrust) ?? distrust})`
    : tls.VerifyServerHostname && misnamed(names, kind, region)?.message;
  if (!objection) return material;
  const error = unfit(objection, `"drover tls cert create -${role} -region ${region}" makes one that fits.`);
  // A server calls itself. A client's servers may trust other CAs than it does, or check no names.
  if (role === "server") throw error;
  log.warn({ problem: error.message }, "servers may refuse this client");
  return material;
}

// Takes on an IAM role, with other credentials or with an OpenID token.
import type { Clock } from "@drover/base";
import { type Credentials, credentialsFrom } from "./credentials.js";
import { type HttpRequest, quotable, send } from "./http.js";
import { sendSigned } from "./signing.js";
import { readTokenFile } from "./token-file.js";

export interface Sts {
  readonly clock: Clock;
  readonly url: URL;
  readonly region: string;
}

export interface Role {
  readonly arn: string;
  readonly sessionName: string | undefined;
  readonly externalId?: string | undefined;
  readonly durationSeconds?: string | undefined;
}

export type Proof = { readonly credentials: Credentials } | { readonly tokenFile: string };

export async function assumeRole(
  { clock, url, region }: Sts,
  role: Role,
  proof: Proof,
  signal: AbortSignal,
): Promise<Credentials> {
  const Action = "tokenFile" in proof ? "AssumeRoleWithWebIdentity" : "AssumeRole";
  const form = new URLSearchParams({
    Action,
    Version: "2011-06-15",
    RoleArn: role.arn,
    RoleSessionName: role.sessionName || "drover",
    ...(role.durationSeconds && { DurationSeconds: role.durationSeconds }),
    ...("tokenFile" in proof
      ? { WebIdentityToken: readTokenFile(proof.tokenFile) }
      : role.externalId && { ExternalId: role.externalId }),
  });
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const request: HttpRequest = { method: "POST", url, headers, body: form.toString() };
  const { status, text } = await ("tokenFile" in proof
    ? send(clock, request, signal)
    : sendSigned(clock, request, { service: "sts", region, credentials: proof.credentials }, signal));

  // Each element that is wanted occurs once, and holds only text.
  const element = (name: string): string | undefined =>
    new RegExp(`<${name}>([^<]*)<`).exec(text)?.[1]?.trim();
  if (status !== 200) {
    const problem = `${element("Code") ?? `status ${status}`}: ${element("Message") ?? "no reason given"}`;
    throw new Error(`${Action} of ${role.arn} failed: ${quotable(problem)}`);
  }
  return credentialsFrom(`the reply to ${Action}`, {
    AccessKeyId: element("AccessKeyId"),
    SecretAccessKey: element("SecretAccessKey"),
    SessionToken: element("SessionToken"),
    Expiration: element("Expiration"),
  });
}

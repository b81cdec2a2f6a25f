import { type Clock, toTimestamp } from "@drover/base";
import { AwsV4Signer } from "aws4fetch";
import type { Credentials } from "./credentials.js";
import { type HttpReply, type HttpRequest, send } from "./http.js";
import type { AwsService } from "./settings.js";

export interface Signatory {
  readonly service: AwsService;
  readonly region: string;
  readonly credentials: Credentials;
}

/** The request's own headers, and those of its signature. */
export async function signedHeaders(
  clock: Clock,
  request: HttpRequest,
  { service, region, credentials }: Signatory,
): Promise<Headers> {
  const { accessKeyId, secretAccessKey, sessionToken } = credentials;
  const signer = new AwsV4Signer({
    ...request,
    url: request.url.href,
    service,
    region,
    accessKeyId,
    secretAccessKey,
    sessionToken,
    datetime: toTimestamp(clock.now()).replace(/[:-]|\.\d+/g, ""),
  });
  return (await signer.sign()).headers;
}

export function sendSigned(
  clock: Clock,
  request: HttpRequest,
  signatory: Signatory,
  signal: AbortSignal,
): Promise<HttpReply> {
  return send(clock, { ...request, sign: () => signedHeaders(clock, request, signatory) }, signal);
}

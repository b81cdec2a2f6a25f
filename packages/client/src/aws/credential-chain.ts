// AWS's standard chain. The first source that is set up is the one: if it fails, or is of a kind that is not
// supported, no later one is tried, since that would be to act as somebody else.
import { type Clock, type Dictionary, quote } from "@drover/base";
import { containerCredentials, containerUrl } from "./container.js";
import { processCredentials } from "./credential-process.js";
import { type Credentials, credentialsFrom } from "./credentials.js";
import type { InstanceMetadata } from "./instance-metadata.js";
import type { Profile, Profiles } from "./profiles.js";
import { assumeRole, type Proof, type Sts } from "./sts.js";

const UNSUPPORTED = ["sso_session", "sso_start_url", "login_session"];

export interface Sources {
  readonly clock: Clock;
  readonly env: Dictionary<string>;
  readonly profiles: Profiles;
  readonly metadata: InstanceMetadata;
  readonly sts: () => Promise<Sts>;
  readonly signal: AbortSignal;
}

export async function findCredentials(sources: Sources): Promise<Credentials> {
  const { clock, env, profiles, metadata, signal } = sources;
  if (env.AWS_ACCESS_KEY_ID || env.AWS_SECRET_ACCESS_KEY) return fromEnvironment(env);
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE) return fromWebIdentity(sources, env.AWS_WEB_IDENTITY_TOKEN_FILE);
  const ofProfile = await fromProfile(sources, profiles.selected, []);
  if (ofProfile) return ofProfile;
  if (containerUrl(env)) return containerCredentials(clock, env, signal);
  if (!metadata.whyNot) return metadata.credentials(signal);
  throw new Error(
    `AWS_ACCESS_KEY_ID is not set, the profile ${quote(profiles.selected)} has none, ` +
      `no web identity or container endpoint is set, and ${metadata.whyNot}`,
  );
}

function fromEnvironment(env: Dictionary<string>): Credentials {
  return credentialsFrom("the environment", {
    AccessKeyId: env.AWS_ACCESS_KEY_ID,
    SecretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    SessionToken: env.AWS_SESSION_TOKEN,
  });
}

async function fromWebIdentity({ env, sts, signal }: Sources, tokenFile: string): Promise<Credentials> {
  const { AWS_ROLE_ARN: arn, AWS_ROLE_SESSION_NAME: sessionName } = env;
  if (!arn) throw new Error("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
  return assumeRole(await sts(), { arn, sessionName }, { tokenFile }, signal);
}

/** `askers` are the profiles whose roles wait on this one. */
async function fromProfile(
  sources: Sources,
  name: string,
  askers: readonly string[],
): Promise<Credentials | undefined> {
  const { env, profiles, sts, signal } = sources;
  const profile = profiles.get(name);
  const subject = `the profile ${quote(name)}`;
  const hasKeys = profile.has("aws_access_key_id") || profile.has("aws_secret_access_key");
  const arn = profile.get("role_arn");
  // As a source, a profile gives its keys and not its role. So one can be its own source.
  if (arn && !(hasKeys && askers.length > 0)) {
    if (askers.includes(name)) throw new Error(`${subject} is its own source_profile, and has no keys`);
    const role = {
      arn,
      sessionName: profile.get("role_session_name"),
      externalId: profile.get("external_id"),
      durationSeconds: profile.get("duration_seconds"),
    };
    const proof = await proofFor(sources, subject, profile, [...askers, name]);
    return assumeRole(await sts(), role, proof, signal);
  }
  const unsupported = UNSUPPORTED.find((key) => profile.has(key));
  if (unsupported)
    throw new Error(`${subject} uses ${unsupported}, which is not supported: use credential_process`);
  if (hasKeys) {
    return credentialsFrom(subject, {
      AccessKeyId: profile.get("aws_access_key_id"),
      SecretAccessKey: profile.get("aws_secret_access_key"),
      SessionToken: profile.get("aws_session_token"),
    });
  }
  const command = profile.get("credential_process");
  if (command) return processCredentials(`the credential_process of ${subject}`, command, env, signal);
  if (profile.has("web_identity_token_file")) throw new Error(`${subject} has a token file, but no role_arn`);
  return undefined;
}

async function proofFor(
  sources: Sources,
  subject: string,
  profile: Profile,
  askers: readonly string[],
): Promise<Proof> {
  const { clock, env, metadata, signal } = sources;
  if (profile.has("mfa_serial")) throw new Error(`${subject} uses mfa_serial, which is not supported`);
  const tokenFile = profile.get("web_identity_token_file");
  if (tokenFile) return { tokenFile };
  const source = profile.get("source_profile");
  if (source) {
    const credentials = await fromProfile(sources, source, askers);
    if (!credentials) throw new Error(`the source_profile of ${subject}, ${quote(source)}, has none`);
    return { credentials };
  }
  switch (profile.get("credential_source")) {
    case "Environment":
      return { credentials: fromEnvironment(env) };
    case "EcsContainer":
      return { credentials: await containerCredentials(clock, env, signal) };
    case "Ec2InstanceMetadata":
      return { credentials: await metadata.credentials(signal) };
    default:
      throw new Error(
        `the role_arn of ${subject} needs a source_profile, a web_identity_token_file, ` +
          "or a credential_source of Environment, EcsContainer or Ec2InstanceMetadata",
      );
  }
}

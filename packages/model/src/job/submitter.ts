// The tokens with which whoever submits a job shows their own rights in Consul and Vault. None is ever stored.
import { isDictionary, mapValues } from "@drover/base";
import type { Submission } from "./job.js";

const WRITTEN_TOKEN = /\b(?:consul|vault)_?token"?\s*[=:]\s*"([^"\\$]+)"/gi;

export interface SubmitterTokens {
  readonly ConsulToken: string;
  readonly VaultToken: string;
}

/** From a job as it was sent, whose keys may be in any case. */
export function tokensIn(written: unknown): SubmitterTokens {
  const entries = isDictionary(written) ? Object.entries(written) : [];
  const valueOf = (key: string): string => {
    const value = entries.findLast(([name]) => name.toLowerCase() === key)?.[1];
    return typeof value === "string" ? value.trim() : "";
  };
  return { ConsulToken: valueOf("consultoken"), VaultToken: valueOf("vaulttoken") };
}

/** A job's file may hold them too. What the job itself has, say in `env`, stays, or the file would no longer spell it. */
export function withoutTokens(submission: Submission, tokens: SubmitterTokens, jobText: string): Submission {
  const { Source, Variables, VariableFlags } = submission;
  const written = Array.from(Source.matchAll(WRITTEN_TOKEN), ([, token = ""]) => token);
  const secrets = [tokens.ConsulToken, tokens.VaultToken, ...written.slice(0, 8)].filter(
    (token) => token !== "" && !jobText.includes(JSON.stringify(token)),
  );
  if (secrets.length === 0) return submission;
  const blank = (text: string): string =>
    secrets
      .reduce((rest, one) => rest.replaceAll(`"${one}"`, '""'), text)
      // As in a heredoc.
      .replaceAll(/^.+$/gm, (line) => (secrets.includes(line.trim()) ? "" : line));
  return {
    ...submission,
    Source: blank(Source),
    Variables: blank(Variables),
    VariableFlags: mapValues(VariableFlags, (value) => (secrets.includes(value.trim()) ? "" : value)),
  };
}

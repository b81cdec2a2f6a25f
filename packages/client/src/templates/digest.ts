import { hash } from "node:crypto";

/** Tells contents apart without keeping them, since they may be secret. */
export function digestOf(content: string | Uint8Array): string {
  return hash("sha256", content, "base64url");
}

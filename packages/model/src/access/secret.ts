import { createHash } from "node:crypto";

/** What is stored of a token's or a node's secret. They are random, so a quick hash will do. */
export function hashOfSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

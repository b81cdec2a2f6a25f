// The last lines that a crashing task wrote, fetched from its node with the asker's own token.
import type { Finding, Request } from "@drover/api";
import { DroverError, withDeadline } from "@drover/base";
import { askNode, type NodeRoute } from "../sessions/node-route.js";

const TIMEOUT_MS = 3000;
const TAIL_BYTES = 4096;
const MOST_LINES = 10;
const MOST_FETCHED = 5;

/** A finding goes without if the token may not read logs, or the node does not answer. */
export function withStderr(
  context: NodeRoute,
  findings: readonly Finding[],
  { credentials }: Request,
  signal: AbortSignal,
): Promise<Finding[]> {
  const crashes = new Set(findings.filter(({ Kind }) => Kind === "crash").slice(0, MOST_FETCHED));
  const completed = async (one: Finding): Promise<Finding> => {
    if (!crashes.has(one)) return one;
    const { AllocID: id = "", Task: task = "" } = one;
    const params = { id, task, type: "stderr", origin: "end", offset: String(TAIL_BYTES), plain: "true" };
    const request = { name: "files.logs", params, body: new Uint8Array(), credentials } as const;
    const reason = (): Error => new DroverError("unavailable", "The node does not answer.");
    try {
      const Stderr = await withDeadline(
        { clock: context.clock, signal, timeoutMs: TIMEOUT_MS, reason },
        (inTime) => lastLinesOf(askNode(context, request, inTime)),
      );
      return { ...one, Stderr };
    } catch (error) {
      if (error instanceof DroverError) return one;
      throw error;
    }
  };
  return Promise.all(findings.map(completed));
}

async function lastLinesOf(tail: AsyncIterable<Uint8Array>): Promise<string[]> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  // A task that runs may go on writing while it is read.
  for await (const chunk of tail) if (chunks.push(chunk) && (length += chunk.length) >= TAIL_BYTES) break;
  const lines = Buffer.concat(chunks)
    .toString()
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "");
  const isFirstCut = length >= TAIL_BYTES && lines.length > 1;
  return lines.slice(isFirstCut ? 1 : 0).slice(-MOST_LINES);
}

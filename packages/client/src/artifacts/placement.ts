// Picks what a job wants of a tree, and says where in the allocation it goes.
import { quote } from "@drover/base";
import type { Tree, TreeEntry } from "../files/tree.js";
import type { ArtifactOrder } from "./fetcher.js";

/** Its entries are named from the allocation's folder. */
export function placed(whole: Tree, { source, mode, destination, namesFile }: ArtifactOrder): Tree {
  const tree = source.subfolder.length > 0 ? partOf(whole, source.subfolder) : whole;
  const { steps } = destination;
  if (mode !== "file") return moved(tree, (inner) => [...steps, ...inner]);
  return moved(onlyFile(tree), (inner) => (namesFile ? steps : [...steps, ...inner.slice(-1)]));
}

/**
 * Refuses links that lead out of the allocation. The agent would not follow them, but whatever mounts or serves
 * these files might. A ".." after a name is refused too, since that name could be another link.
 */
export async function* withinAllocation(tree: Tree): Tree {
  for await (const entry of tree) {
    if (entry.kind === "link") {
      const way = entry.target.split("/").filter((step) => step !== "" && step !== ".");
      const ups = way.lastIndexOf("..") + 1;
      const goesUpFirst = way.slice(0, ups).every((step) => step === "..");
      if (entry.target.startsWith("/") || ups >= entry.steps.length || !goesUpFirst) {
        const link = quote(entry.steps.join("/"));
        throw new Error(`The link ${link}, to ${quote(entry.target)}, could lead out of the allocation.`);
      }
    }
    yield entry;
  }
}

async function* moved(tree: Tree, to: (steps: readonly string[]) => readonly string[]): Tree {
  for await (const entry of tree) yield renamed(entry, to);
}

function renamed(entry: TreeEntry, to: (steps: readonly string[]) => readonly string[]): TreeEntry {
  const steps = to(entry.steps);
  return entry.kind === "hard link" ? { ...entry, steps, original: to(entry.original) } : { ...entry, steps };
}

async function* onlyFile(tree: Tree): Tree {
  let count = 0;
  for await (const entry of tree) {
    if (entry.kind === "folder") continue;
    if (entry.kind !== "file" || ++count > 1)
      throw new Error('mode is "file", but it holds more than one file, or a link.');
    yield entry;
  }
  if (count === 0) throw new Error('mode is "file", but it holds no file.');
}

/** What is in the one folder that matches, or else the one file that does. */
async function* partOf(tree: Tree, patterns: readonly string[]): Tree {
  const [wanted, depth] = [quote(patterns.join("/")), patterns.length];
  const topOf = (steps: readonly string[]): string => steps.slice(0, depth).join("/");
  let found: string | undefined;
  for await (const entry of tree) {
    const { steps, kind } = entry;
    if (steps.length < depth || !patterns.every((pattern, i) => matches(pattern, steps[i] ?? ""))) continue;
    if ((found ??= topOf(steps)) !== topOf(steps))
      throw new Error(`More than one path in it matches ${wanted}.`);
    if (kind === "hard link" && topOf(entry.original) !== found)
      throw new Error(`${quote(steps.join("/"))} is a hard link to a file outside ${wanted}.`);
    yield renamed(entry, (path) => path.slice(kind !== "folder" && path.length === depth ? -1 : depth));
  }
  if (found === undefined) throw new Error(`Nothing in it matches ${wanted}.`);
}

/** Each `*` stands for any text. It never backtracks, as a regular expression could for ever. */
function matches(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return name === first;
  let at = first.length;
  for (const part of middle) {
    const next = name.indexOf(part, at);
    if (next < 0) return false;
    at = next + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

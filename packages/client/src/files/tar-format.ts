// Trees to and from tar. The library reads and writes the headers; its own streams are not used, because they
// take a stream that is cut between two files for a whole one.
import { DroverError, quote } from "@drover/base";
import { Header, type HeaderData } from "tar/header";
import { Pax } from "tar/pax";
import { type Chunks, type SizedEntry, stepsOf, type Tree, type TreeEntry } from "./tree.js";

const BLOCK_BYTES = 512;
const NAME_FIELD_BYTES = 100;
const MOST_EXTENSION_BYTES = 1 << 20;
const TYPES = { file: "File", folder: "Directory", link: "SymbolicLink", "hard link": "Link" } as const;

const paddingAfter = (size: number): number => (BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES;
const damaged = (how: string): DroverError => new DroverError("unreadable", `The tar archive ${how}.`);

export async function* toTar(entries: AsyncIterable<SizedEntry>): Chunks {
  for await (const entry of entries) {
    const { kind, steps, mode, modified: mtime, owner, size } = entry;
    const target = kind === "link" ? entry.target : kind === "hard link" ? entry.original.join("/") : "";
    const path = yield* fitted("NextFileHasLongPath", steps.join("/") || ".");
    const linkpath = yield* fitted("NextFileHasLongLinkpath", target);
    yield headerBlock({ type: TYPES[kind], path, linkpath, mode, mtime, size, ...owner });
    if (kind === "file") yield* entry.content;
    if (paddingAfter(size) > 0) yield Buffer.alloc(paddingAfter(size));
  }
  yield Buffer.alloc(2 * BLOCK_BYTES);
}

/** Sends a long name ahead, in GNU's way, which allows any character. Returns what to put in the header. */
function* fitted(type: HeaderData["type"], name: string): Generator<Uint8Array, string> {
  const bytes = Buffer.from(`${name}\0`);
  if (bytes.length <= NAME_FIELD_BYTES) return name;
  const header = headerBlock({ type, path: "././@LongLink", size: bytes.length });
  yield Buffer.concat([header, bytes, Buffer.alloc(paddingAfter(bytes.length))]);
  return "long-name";
}

function headerBlock(data: HeaderData): Buffer {
  const block = Buffer.alloc(BLOCK_BYTES);
  new Header(data).encode(block);
  return block;
}

/** Leaves out devices and FIFOs. Throws unless the archive has its closing blocks. */
export async function* fromTar(chunks: Chunks): Tree {
  const input = new TarInput(chunks);
  try {
    for (let header; (header = await nextHeader(input));) {
      const end = input.position + (header.size ?? 0);
      const entry = entryOf(header, input.upTo(end));
      if (entry) yield entry;
      for await (const _ of input.upTo(end + paddingAfter(end)));
    }
    if ((await input.take(BLOCK_BYTES)).some(Boolean)) throw damaged("has an empty header");
    // Whatever feeds it makes its own checks at the very end.
    await input.drain();
  } finally {
    await input.close();
  }
}

/** With the extensions before it applied. Undefined at the end. */
async function nextHeader(input: TarInput): Promise<Header | undefined> {
  const extended: HeaderData = {};
  for (;;) {
    const header = new Header(await input.take(BLOCK_BYTES), 0, extended);
    if (header.nullBlock) return undefined;
    if (!header.cksumValid) throw damaged("is damaged, or is not one");
    const { type, size = 0 } = header;
    if (!/ExtendedHeader$|^NextFileHasLong/.test(type)) {
      header.path = extended.path ?? header.path;
      header.linkpath = extended.linkpath ?? header.linkpath;
      return header;
    }
    if (size > MOST_EXTENSION_BYTES) throw damaged("has a header of over 1 MiB");
    const text = (await input.take(size + paddingAfter(size))).toString("utf8", 0, size);
    if (type === "NextFileHasLongPath") extended.path = text.split("\0", 1)[0];
    else if (type === "NextFileHasLongLinkpath") extended.linkpath = text.split("\0", 1)[0];
    else if (/^\d+ GNU\.sparse\./m.test(text)) throw damaged("has a sparse file, which is not supported");
    else if (type !== "GlobalExtendedHeader") Object.assign(extended, Pax.parse(text));
  }
}

function entryOf(header: Header, content: Chunks): TreeEntry | undefined {
  const { type, path = "", linkpath = "", mode = 0o644, mtime, uid = 0, gid = 0 } = header;
  const modified = Number.isFinite(mtime?.getTime()) ? mtime : undefined;
  const facts = { steps: stepsOf(path), mode, modified, owner: { uid, gid } };
  switch (type) {
    case "File":
    case "OldFile":
    case "ContiguousFile":
      return { kind: "file", content, ...facts };
    case "Directory":
    case "GNUDumpDir":
      return { kind: "folder", ...facts };
    case "SymbolicLink":
      return { kind: "link", target: linkpath, ...facts };
    case "Link":
      return { kind: "hard link", original: stepsOf(linkpath), ...facts };
    case "CharacterDevice":
    case "BlockDevice":
    case "FIFO":
    case "TapeVolumeHeader":
      return undefined;
    default:
      throw damaged(`has ${quote(path)} as a ${type} entry, which is not supported`);
  }
}

class TarInput {
  position = 0;
  readonly #chunks: AsyncIterator<Uint8Array, unknown>;
  #unread: Uint8Array = new Uint8Array();

  constructor(chunks: Chunks) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async *upTo(end: number): Chunks {
    while (this.position < end) {
      if (this.#unread.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) throw damaged("is cut short");
        this.#unread = next.value;
      }
      const part = this.#unread.subarray(0, end - this.position);
      this.#unread = this.#unread.subarray(part.length);
      this.position += part.length;
      yield part;
    }
  }

  async take(length: number): Promise<Buffer> {
    const parts: Uint8Array[] = [];
    for await (const part of this.upTo(this.position + length)) parts.push(part);
    return Buffer.concat(parts);
  }

  async drain(): Promise<void> {
    while (!(await this.#chunks.next()).done);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

import type { Allocation, BrowserCallOptions, BrowserDrover, FileInfo } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Action } from "../parts/actions.js";
import { byteSize, MIB } from "../parts/format.js";
import { Time } from "../parts/marks.js";
import { Empty, Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { withQuery } from "../routing/paths.js";
import { PlaceContext, useParam } from "../routing/place.js";

const MOST_SHOWN_BYTES = 256 << 10;
/** A download is held in memory. */
const MOST_DOWNLOADED_BYTES = 256 * MIB;

type Found =
  | { readonly entries: readonly FileInfo[] }
  | { readonly file: FileInfo; readonly text: string | undefined };

/** `root` is the folder to start in, within the allocation's. */
export function Files({
  allocation: { ID: id, Namespace: namespace },
  root,
}: {
  allocation: Allocation;
  root: string;
}): JSX.Element {
  const { drover, lacks } = useSession();
  const { pathname } = useContext(PlaceContext);
  const steps = useParam("path")[0].split("/").filter(Boolean);
  const path = [root, ...steps].join("/") || "/";
  const query = useQuery((_, options) => find(drover, { id, path }, options), [id, path], {
    everyMs: 5000,
    lack: lacks("files.list", { namespace }),
  });
  const hrefOf = (to: readonly string[]): string => withQuery(pathname, { tab: "files", path: to.join("/") });
  const file = query.value && "file" in query.value && query.value.file;
  const download = async (): Promise<void> => {
    const href = URL.createObjectURL(await blobOf(drover.files.cat({ id, path })));
    Object.assign(document.createElement("a"), { href, download: steps.at(-1) }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <section class="card">
      <header>
        <nav class="crumbs" aria-label="Folders">
          {[root || "allocation", ...steps].map((name, i) => (
            <a key={i} href={hrefOf(steps.slice(0, i))}>
              {name}
            </a>
          ))}
        </nav>
        {file && (
          <div class="actions">
            <span class="muted">{byteSize(file.Size)}</span>
            <Action
              label="Download"
              act={download}
              lack={
                file.Size > MOST_DOWNLOADED_BYTES
                  ? "It is too large for a page. Use drover alloc fs."
                  : undefined
              }
            />
          </div>
        )}
      </header>
      <Loaded query={query}>
        {(found) =>
          "entries" in found ? (
            <Table
              rows={found.entries.toSorted((a, b) => Number(b.IsDir) - Number(a.IsDir))}
              keyOf={({ Name }) => Name}
              empty="This folder is empty."
              columns={[
                {
                  title: "Name",
                  order: ({ Name }) => Name,
                  cell: ({ Name, IsDir }) => (
                    <a href={hrefOf([...steps, Name])}>
                      {Name}
                      {IsDir && "/"}
                    </a>
                  ),
                },
                {
                  title: "Size",
                  order: ({ Size }) => -Size,
                  cell: ({ Size, IsDir }) => !IsDir && byteSize(Size),
                },
                { title: "Mode", isMinor: true, cell: ({ FileMode }) => <code>{FileMode}</code> },
                {
                  title: "Changed",
                  isMinor: true,
                  order: ({ ModTime }) => ModTime,
                  cell: ({ ModTime }) => <Time at={ModTime} />,
                },
              ]}
            />
          ) : found.text ? (
            <>
              <pre class="code log wraps" tabIndex={0}>
                {found.text}
              </pre>
              {found.file.Size > MOST_SHOWN_BYTES && (
                <Empty>Only the first {byteSize(MOST_SHOWN_BYTES)} are shown.</Empty>
              )}
            </>
          ) : (
            <Empty>{found.text === "" ? "This file is empty." : "This is not a file of text."}</Empty>
          )
        }
      </Loaded>
    </section>
  );
}

async function find(
  drover: BrowserDrover,
  place: { id: string; path: string },
  options: BrowserCallOptions,
): Promise<Found> {
  const file = await drover.files.stat(place, options);
  if (file.IsDir) return { entries: await drover.files.list(place, options) };
  // Pipes and sockets cannot be read.
  if (!/^[-L]/i.test(file.FileMode)) return { file, text: undefined };
  const text = await (
    await blobOf(drover.files.readAt({ ...place, limit: MOST_SHOWN_BYTES }, options))
  ).text();
  return { file, text: text.includes("\0") ? undefined : text };
}

async function blobOf(chunks: AsyncIterable<Uint8Array>): Promise<Blob> {
  const parts: BlobPart[] = [];
  for await (const chunk of chunks) parts.push(chunk as BlobPart);
  return new Blob(parts, { type: "application/octet-stream" });
}

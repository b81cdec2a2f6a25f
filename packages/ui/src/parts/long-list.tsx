// A list that can be too long to fetch whole. The servers filter it, and give it a page at a time, newest first.
import type { BrowserCallOptions, BrowserDrover, OperationName } from "@drover/sdk/browser";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { useParam } from "../routing/place.js";
import { Choice, Filters } from "./filters.js";
import { Loaded } from "./states.js";
import { PAGE_ROWS, Pager } from "./table.js";

interface Paging {
  readonly namespace: string;
  readonly filter: string;
  readonly per_page: number;
  readonly next_token: string;
  readonly reverse: boolean;
}

/** What every row must pass, such as `JobID == "web"`. */
export interface Only {
  readonly namespace: string;
  readonly filter: string;
  /** What the events of those rows have among their keys, if anything. */
  readonly key?: string;
}

interface LongListProps<R> {
  readonly title?: string | undefined;
  readonly operation: OperationName;
  readonly list: (drover: BrowserDrover, paging: Paging, options: BrowserCallOptions) => Promise<R[]>;
  /** The events that change it. */
  readonly on: string;
  readonly only?: Only | undefined;
  /** The fields that typed text is looked for in. */
  readonly searched: readonly string[];
  readonly hint: string;
  readonly statusField: string;
  readonly statuses: readonly string[];
  readonly children: (rows: readonly R[], isFiltered: boolean) => ComponentChildren;
}

export const equals = (field: string, text: string): string => `${field} == ${JSON.stringify(text)}`;

export function LongList<R>(props: LongListProps<R>): JSX.Element {
  const { operation, list, on, only, searched, statusField } = props;
  const session = useSession();
  const { namespace } = only ?? session;
  const [[text], [status]] = [useParam("q"), useParam("status")];
  const chosen = [
    status && equals(statusField, status),
    ...(text.match(/\S+/g) ?? []).map(
      (word) => `(${searched.map((field) => `${field} contains ${JSON.stringify(word)}`).join(" or ")})`,
    ),
  ].filter(Boolean);
  const filter = [...(only ? [only.filter] : []), ...chosen].join(" and ");

  const question = JSON.stringify([namespace, filter]);
  const [turned, setTurned] = useState({ question, tokens: [] as string[] });
  const tokens = turned.question === question ? turned.tokens : [];
  const paging = { namespace, filter, per_page: PAGE_ROWS, next_token: tokens.at(-1) ?? "", reverse: true };
  const query = useQuery(
    async (drover, options) => {
      let next = "";
      return {
        rows: await list(drover, paging, { ...options, onNextToken: (token) => (next = token) }),
        next,
      };
    },
    [paging],
    { on: [only?.key ? `${on}:${only.key}` : on], lack: session.lacks(operation, { namespace }) },
  );
  return (
    <section class="card">
      <Filters title={props.title} hint={props.hint}>
        <Choice name="status" choices={props.statuses} />
      </Filters>
      <Loaded query={query}>
        {({ rows, next }) => (
          <>
            {props.children(rows, chosen.length > 0)}
            <Pager
              text={`Page ${tokens.length + 1}`}
              back={tokens.length > 0 && (() => setTurned({ question, tokens: tokens.slice(0, -1) }))}
              on={next !== "" && (() => setTurned({ question, tokens: [...tokens, next] }))}
            />
          </>
        )}
      </Loaded>
    </section>
  );
}

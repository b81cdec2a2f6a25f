import { lookUp } from "@drover/base";
import type { Allocation } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Outcome, refresh } from "../live/refresh.js";
import { useSession } from "../live/session.js";
import { wait } from "../live/wait.js";
import { useWork } from "../live/work.js";
import { Toggle } from "../parts/actions.js";
import { Empty, Loaded, Problem } from "../parts/states.js";
import { useParam } from "../routing/place.js";
import { appended, MOST_CHARACTERS, plain } from "./log-text.js";

const TYPES = ["stdout", "stderr"] as const;
const RETRY_MS = 2000;

export function Logs({ allocation, task }: { allocation: Allocation; task: string }): JSX.Element {
  const [wanted, setType] = useParam("stream");
  const type = wanted === "stderr" ? wanted : "stdout";
  const [follows, setFollows] = useState(true);
  const [wraps, setWraps] = useState(true);
  const lack = useSession().lacks("files.logs", { namespace: allocation.Namespace });
  const hasStarted = lookUp(allocation.TaskStates, task)?.StartedAt !== undefined;
  const log = useLog({ id: allocation.ID, task, type }, hasStarted && !lack);

  const box = useRef<HTMLPreElement>(null);
  // While the user reads further up, what is shown stays still.
  const shown = useRef("");
  if (follows || shown.current === "") shown.current = log.value ?? "";
  useLayoutEffect(() => {
    if (follows) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [log.value, follows, wraps]);
  const noteScroll = ({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => setFollows(scrollHeight - scrollTop - clientHeight < 8);
  const choose = (one: string): void => {
    setType(one);
    setFollows(true);
  };
  return (
    <section class="card">
      <header>
        <span class="segments">
          {TYPES.map((one) => (
            <button key={one} aria-pressed={one === type} onClick={() => choose(one)}>
              {one}
            </button>
          ))}
        </span>
        <div class="actions">
          <Toggle label="Wrap" isOn={wraps} onChange={setWraps} />
          <Toggle label="Follow" isOn={follows} onChange={setFollows} />
        </div>
      </header>
      {log.value !== undefined && log.error !== undefined && <Problem error={log.error} />}
      {hasStarted || lack ? (
        <Loaded query={lack ? { lack } : log}>
          {(text) =>
            text === "" ? (
              <Empty>Nothing has been written to {type} yet.</Empty>
            ) : (
              <pre
                ref={box}
                class={`code log ${wraps ? "wraps" : ""}`}
                role="log"
                aria-live="off"
                aria-label={type}
                tabIndex={0}
                onScroll={noteScroll}
              >
                {plain(shown.current)}
              </pre>
            )
          }
        </Loaded>
      ) : (
        <Empty>The task has not started, so it has no logs. Its events say why.</Empty>
      )}
    </section>
  );
}

/** After a break it reads the end afresh, so nothing shows twice. */
function useLog(
  of: { id: string; task: string; type: (typeof TYPES)[number] },
  isWanted: boolean,
): Outcome<string> {
  const { drover, isSeen } = useSession();
  const [log, setLog] = useState<Outcome<string> & { type?: string }>({});
  useWork(
    async (signal) => {
      if (!isWanted || !isSeen) return;
      let latest: Outcome<string> = {};
      const show = refresh(
        {
          load: async () => latest,
          show: ({ value }) => setLog({ type: of.type, ...value }),
          everyMs: 600_000,
        },
        signal,
      );
      const report = (outcome: Outcome<string>): void => {
        latest = outcome;
        show();
      };
      for (; !signal.aborted; await wait(RETRY_MS, signal)) {
        const decoder = new TextDecoder();
        let text = "";
        const options = { signal, onHeard: () => report({ value: text }) };
        try {
          for await (const chunk of drover.files.logs(
            { ...of, follow: true, origin: "end", offset: MOST_CHARACTERS },
            options,
          ))
            report({ value: (text = appended(text, decoder.decode(chunk, { stream: true }))) });
          return report({ value: text });
        } catch (error) {
          report({ value: latest.value, error });
        }
      }
    },
    [drover, of.id, of.task, of.type, isWanted, isSeen],
  );
  return log.type === of.type ? log : {};
}

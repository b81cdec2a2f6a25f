import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { wait } from "../live/wait.js";
import { useWork } from "../live/work.js";
import { Dialog } from "../parts/actions.js";
import { Empty, Loaded } from "../parts/states.js";
import { navigate } from "../routing/place.js";
import { type Finding, findingsIn } from "./findings.js";

const SHORTEST = 2;
const TYPING_MS = 120;

export function Search(): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  useWork((signal) => {
    const open = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).matches("input, textarea, select");
      if (event.key === "/" ? isTyping : !(event.key === "k" && (event.ctrlKey || event.metaKey))) return;
      event.preventDefault();
      setOpen(true);
    };
    addEventListener("keydown", open, { signal });
  }, []);
  return (
    <>
      <button class="search" aria-keyshortcuts="/" onClick={() => setOpen(true)}>
        Search <kbd aria-hidden="true">/</kbd>
      </button>
      {isOpen && (
        <Dialog label="Search" onClose={() => setOpen(false)}>
          <Finder onDone={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}

function Finder({ onDone }: { onDone: () => void }): JSX.Element {
  const { drover, namespace } = useSession();
  const [typed, setTyped] = useState("");
  const [found, setFound] = useState<{ text?: string; value?: Finding[]; error?: unknown }>({});
  const [chosen, setChosen] = useState(0);
  const text = typed.trim();
  useWork(
    async (signal) => {
      await wait(TYPING_MS, signal);
      if (text.length < SHORTEST || signal.aborted) return;
      const outcome = await Promise.all([
        drover.search.fuzzy({ namespace, Text: text }, { signal }),
        /^[\da-f-]+$/.test(text)
          ? drover.search.prefix({ namespace, Prefix: text }, { signal })
          : { Matches: {} },
      ]).then(
        ([byName, byPrefix]) => ({ value: findingsIn(byName.Matches, byPrefix.Matches) }),
        (error: unknown) => ({ error }),
      );
      if (signal.aborted) return;
      setFound({ text, ...outcome });
      setChosen(0);
    },
    [text],
  );
  useEffect(
    () => document.getElementById(`finding-${chosen}`)?.scrollIntoView({ block: "nearest" }),
    [chosen],
  );

  const findings = found.value ?? [];
  const steer = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: findings.length - 1 }[event.key];
    const finding = findings[chosen];
    if (!finding || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step !== undefined) return setChosen((chosen + step) % findings.length);
    // What is shown may still be for fewer letters.
    if (found.text !== text) return;
    onDone();
    navigate(finding.href);
  };
  return (
    <div class="finder">
      <input
        role="combobox"
        aria-label="Search"
        aria-expanded={findings.length > 0}
        aria-controls="findings"
        aria-activedescendant={`finding-${chosen}`}
        placeholder="A job, client, allocation, variable or ID"
        spellcheck={false}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onKeyDown={steer}
      />
      {text.length < SHORTEST ? (
        <Empty>Type two letters or more. Choose with ↑ and ↓, and go with Enter.</Empty>
      ) : (
        <Loaded query={found}>
          {(all) =>
            all.length === 0 ? (
              <Empty>Nothing matches.</Empty>
            ) : (
              <div id="findings" role="listbox">
                {all.map(({ kind, name, detail, href }, i) => (
                  <a
                    key={i}
                    id={`finding-${i}`}
                    role="option"
                    aria-selected={i === chosen}
                    tabIndex={-1}
                    href={href}
                    onClick={onDone}
                  >
                    <span class="muted">{kind}</span>
                    <span>{name}</span>
                    <span class="muted">{detail}</span>
                  </a>
                ))}
              </div>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

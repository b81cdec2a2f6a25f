// Buttons and forms that change the cluster.
import { explain } from "@drover/base";
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../live/session.js";

/** Shows why something that the user asked for failed, until it is dismissed. */
export const ComplaintContext = createContext<(text: string) => void>(() => {});

type Act = () => Promise<unknown>;

/** `perform` tells whether it worked. Not every change has an event, so it then has every query ask again. */
export function useAct(onFailure?: (text: string) => void): {
  isBusy: boolean;
  perform: (name: string, act: Act) => Promise<boolean>;
} {
  const { feed } = useSession();
  const complain = useContext(ComplaintContext);
  const [isBusy, setBusy] = useState(false);
  async function perform(name: string, act: Act): Promise<boolean> {
    if (isBusy) return false;
    setBusy(true);
    try {
      await act();
      return true;
    } catch (error) {
      (onFailure ?? complain)(`${name} failed. ${explain(error)}`);
      return false;
    } finally {
      setBusy(false);
      feed.tell();
    }
  }
  return { isBusy, perform };
}

interface ButtonProps {
  readonly label: string;
  /** Why it is disabled, if it is. */
  readonly lack?: string | undefined;
  readonly kind?: "primary" | "danger";
  readonly isBusy?: boolean;
  /** Without it, the button submits its form. */
  readonly onClick?: () => void;
}

/** One that is disabled can still be reached by keyboard, so that its reason can be. */
export function Button({ label, lack, kind, isBusy = false, onClick }: ButtonProps): JSX.Element {
  const isOff = isBusy || lack !== undefined;
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={kind}
      title={lack}
      aria-disabled={isOff}
      aria-busy={isBusy}
      onClick={(event) => (isOff ? event.preventDefault() : onClick?.())}
    >
      {label}
    </button>
  );
}

interface ActionProps extends Pick<ButtonProps, "label" | "lack" | "kind"> {
  readonly act: Act;
}

export function Action({ act, ...button }: ActionProps): JSX.Element {
  const { isBusy, perform } = useAct();
  return <Button {...button} isBusy={isBusy} onClick={() => void perform(button.label, act)} />;
}

interface TwoStepProps extends ActionProps {
  /** What will happen, and any fields that say how. */
  readonly children: ComponentChildren;
}

/** It acts only once "Yes," and its own words have been chosen. A new `key` withdraws the question. */
export function TwoStep({ act, children, ...button }: TwoStepProps): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const [failure, setFailure] = useState("");
  const { isBusy, perform } = useAct(setFailure);
  const ask = (): void => {
    setFailure("");
    setAsking(true);
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    void perform(button.label, act).then((hasWorked) => hasWorked && setAsking(false));
  };
  return (
    <>
      <Button {...button} onClick={ask} />
      {isAsking && (
        <Dialog label={button.label} onClose={() => setAsking(false)}>
          <form class="stack" onSubmit={submit}>
            <h2>{button.label}?</h2>
            {children}
            {failure && (
              <p class="notice bad" role="alert">
                {failure}
              </p>
            )}
            <div class="actions">
              <Button label="Cancel" onClick={() => setAsking(false)} />
              <Button label={`Yes, ${button.label}`} kind={button.kind ?? "primary"} isBusy={isBusy} />
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

/** The browser keeps the focus inside, closes it on Escape, and then gives the focus back. */
export function Dialog({
  label,
  onClose,
  children,
}: {
  label: string;
  onClose: () => void;
  children: ComponentChildren;
}): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-label={label}
      // The event comes late, and that of a dialog that has gone would close its successor.
      onClose={() => ref.current && onClose()}
      onMouseDown={({ target }) => target === ref.current && onClose()}
    >
      {children}
    </dialog>
  );
}

const KINDS = {
  text: { type: "text" },
  number: { type: "number", min: 0 },
  password: { type: "password" },
} as const;

interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly isRequired?: boolean;
  readonly type?: "text" | "number" | "password" | "lines";
  readonly hint?: string;
}

export function Field({ label, value, onChange, isRequired, type = "text", hint }: FieldProps): JSX.Element {
  const common = {
    value,
    required: isRequired,
    placeholder: hint,
    spellcheck: false,
    onInput: (event: Event): void => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <label class="field">
      <span>{label}</span>
      {type === "lines" ? (
        <textarea rows={3} {...common} />
      ) : (
        <input {...KINDS[type]} autocomplete="off" {...common} />
      )}
    </label>
  );
}

export function Toggle({
  label,
  isOn,
  onChange,
}: {
  label: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}): JSX.Element {
  return (
    <label class="toggle">
      <input
        type="checkbox"
        checked={isOn}
        onChange={({ currentTarget }) => onChange(currentTarget.checked)}
      />
      {label}
    </label>
  );
}

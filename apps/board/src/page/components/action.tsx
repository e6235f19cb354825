import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

const toast = signal("");
const toastMs = 4000;
let toastTimer: number | undefined;

export function showToast(message: string): void {
  toast.value = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => {
    toast.value = "";
  }, toastMs);
}

/** Confirms the last action for a moment. Screen readers read it out. */
export function Toast(): JSX.Element {
  return (
    <div class="toast" role="status">
      {toast.value && <p>{toast.value}</p>}
    </div>
  );
}

/** Errors of actions whose button is no longer on screen. They stay until they are dismissed. */
export const detachedErrors = signal<string[]>([]);

/** An error that was on screen for less than this has not been read. */
const readingMs = 500;

export interface Action {
  isBusy: boolean;
  error?: string;
  /** Does the work, unless it is already running, and shows the message that it resolves with. */
  run: (work: () => Promise<string>) => Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  const latest = useRef({ isMounted: true, unreadError: "" });

  // A refusal often means that the task has changed, and that change can remove the button too.
  useEffect(
    () => () => {
      latest.current.isMounted = false;
      if (latest.current.unreadError) detach(latest.current.unreadError);
    },
    [],
  );

  function fail(message: string): void {
    if (!latest.current.isMounted) detach(message);
    setState({ isBusy: false, error: message });
    latest.current.unreadError = message;
    setTimeout(() => {
      latest.current.unreadError = "";
    }, readingMs);
  }

  async function run(work: () => Promise<string>): Promise<void> {
    if (state.isBusy) return;
    latest.current.unreadError = "";
    setState({ isBusy: true });
    try {
      showToast(await work());
      setState({ isBusy: false });
    } catch (error) {
      fail((error as Error).message);
    }
  }
  return { ...state, run };
}

function detach(message: string): void {
  detachedErrors.value = [...new Set([...detachedErrors.value, message])];
}

interface ErrorMessageProps {
  message?: string;
  /** Buttons to show after the message. */
  children?: ComponentChildren;
}

export function ErrorMessage({ message, children }: ErrorMessageProps): JSX.Element | null {
  return message ? (
    <p class="error" role="alert">
      <span>{message}</span>
      {children}
    </p>
  ) : null;
}

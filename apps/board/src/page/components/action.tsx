import { computed, signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { NetworkError } from "../state/api.js";
import { connectionCount } from "../state/connection.js";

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

interface Failure {
  message: string;
  /** If the board did not respond: `connectionCount` at that time. */
  connection?: number;
}

/** That the board did not respond is no longer true once the page has reconnected. */
function isCurrent({ connection }: Failure): boolean {
  return connection === undefined || connection === connectionCount.value;
}

const detachedFailures = signal<Failure[]>([]);

/** Errors of actions whose button is no longer on screen. They stay until they are dismissed. */
export const detachedErrors = computed(() =>
  detachedFailures.value.filter(isCurrent).map(({ message }) => message),
);

export function dismissError(message: string): void {
  detachedFailures.value = detachedFailures.value.filter((other) => other.message !== message);
}

function detach(failure: Failure): void {
  dismissError(failure.message);
  detachedFailures.value = [...detachedFailures.value, failure];
}

/** An error that was on screen for less than this has not been read. */
const readingMs = 500;

export interface Action {
  isBusy: boolean;
  error?: string;
  /** Does the work, unless it is already running, and shows the message that it resolves with. */
  run: (work: () => Promise<string>) => Promise<void>;
}

export function useAction(): Action {
  const [{ isBusy, failure }, setState] = useState<{ isBusy: boolean; failure?: Failure }>({
    isBusy: false,
  });
  const latest = useRef<{ isMounted: boolean; unread?: Failure }>({ isMounted: true });

  // A refusal often means that the task has changed, and that change can remove the button too.
  useEffect(
    () => () => {
      latest.current.isMounted = false;
      if (latest.current.unread) detach(latest.current.unread);
    },
    [],
  );

  function fail(error: Error): void {
    const connection = error instanceof NetworkError ? connectionCount.value : undefined;
    const failure = { message: error.message, connection };
    if (!latest.current.isMounted) detach(failure);
    setState({ isBusy: false, failure });
    latest.current.unread = failure;
    setTimeout(() => {
      latest.current.unread = undefined;
    }, readingMs);
  }

  async function run(work: () => Promise<string>): Promise<void> {
    if (isBusy) return;
    latest.current.unread = undefined;
    setState({ isBusy: true });
    try {
      showToast(await work());
      setState({ isBusy: false });
    } catch (error) {
      fail(error as Error);
    }
  }
  return { isBusy, error: failure && isCurrent(failure) ? failure.message : undefined, run };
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

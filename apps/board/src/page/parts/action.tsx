import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

const announcement = signal("");
const announcementMs = 4000;
let clearing: number | undefined;

/** What was just done, shown for a moment and read out by screen readers. */
export function Announcement(): JSX.Element {
  return (
    <div class="announcement" role="status">
      {announcement.value && <p>{announcement.value}</p>}
    </div>
  );
}

export interface Action {
  isBusy: boolean;
  error?: string;
  /** Does the work, unless it is under way, and announces what it gives. */
  perform: (work: () => Promise<string>) => Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "perform">>({ isBusy: false });
  async function perform(work: () => Promise<string>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      announcement.value = await work();
      clearTimeout(clearing);
      clearing = window.setTimeout(() => {
        announcement.value = "";
      }, announcementMs);
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: (error as Error).message });
    }
  }
  return { ...state, perform };
}

export function Problem({ message }: { message?: string }): JSX.Element | null {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

/** In a text area Enter makes a new line, so Ctrl-Enter or ⌘-Enter sends. */
export function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.target as HTMLTextAreaElement).form?.requestSubmit();
}

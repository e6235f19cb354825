import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";

interface FormProps {
  class?: string;
  onSubmit: () => unknown;
  children: ComponentChildren;
}

/** A form that Ctrl-Enter or ⌘-Enter submits from any of its fields. */
export function Form({ onSubmit, ...props }: FormProps): JSX.Element {
  return (
    <form
      {...props}
      autocomplete="off"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    />
  );
}

interface DraftAreaProps {
  label: string;
  placeholder: string;
  draft: Signal<string>;
}

export function DraftArea({ label, placeholder, draft }: DraftAreaProps): JSX.Element {
  return (
    <textarea
      aria-label={label}
      placeholder={placeholder}
      rows={2}
      value={draft.value}
      onInput={({ currentTarget }) => {
        draft.value = currentTarget.value;
      }}
    />
  );
}

/** Sends a draft and then clears it, unless the person has edited it in the meantime. */
export async function sendDraft(
  draft: Signal<string>,
  send: (text: string) => Promise<unknown>,
): Promise<void> {
  const text = draft.value;
  await send(text);
  if (draft.value === text) draft.value = "";
}

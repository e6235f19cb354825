import type { ComponentChildren, JSX } from "preact";
import type { Draft } from "../state/drafts.js";

interface FormProps {
  id?: string;
  class?: string;
  onSubmit: () => unknown;
  children: ComponentChildren;
}

export function Form({ onSubmit, ...props }: FormProps): JSX.Element {
  return (
    <form
      {...props}
      autocomplete="off"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

interface DraftAreaProps {
  label: string;
  placeholder: string;
  draft: Draft<string>;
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

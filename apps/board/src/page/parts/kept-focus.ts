import { useLayoutEffect } from "preact/hooks";

/** Gives the focus to a card, node or run, if nothing has it. */
export function restoreFocus(id: string): void {
  if (document.activeElement !== document.body) return;
  document.querySelector<HTMLElement>(`[data-id="${id}"]`)?.focus({ preventScroll: true });
}

/** An item that a live change moves loses the focus, and gets it back from this. */
export function useKeptFocus(): void {
  const id = document.activeElement?.getAttribute("data-id");
  useLayoutEffect(() => {
    if (id) restoreFocus(id);
  });
}

import { useLayoutEffect } from "preact/hooks";

/** Focuses a card, node or run, unless something else has the focus. */
export function restoreFocus(id: string): void {
  if (document.activeElement !== document.body) return;
  document.querySelector<HTMLElement>(`[data-id="${id}"]`)?.focus({ preventScroll: true });
}

/** An item loses the focus when a live update moves it in the DOM. This gives the focus back. */
export function usePreservedFocus(): void {
  const id = document.activeElement?.getAttribute("data-id");
  useLayoutEffect(() => {
    if (id) restoreFocus(id);
  });
}

/** For an action that removes its own button, which would otherwise take the focus with it. */
export function focusPanel(): void {
  document.querySelector<HTMLElement>(".panel")?.focus();
}

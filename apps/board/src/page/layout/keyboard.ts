import { closePanel, linkToView, views } from "../state/route.js";
import { openNewTask } from "../task/task-drafts.js";

const directions: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Focuses the nearest card, node or run in a direction, preferring one that is in line. */
function moveFocus(from: Element, [towardsX, towardsY]: [number, number]): void {
  const start = from.getBoundingClientRect();
  let best: { item: HTMLElement; cost: number } | undefined;
  for (const item of document.querySelectorAll<HTMLElement>("main [data-id]")) {
    const box = item.getBoundingClientRect();
    const [x, y] = [box.x - start.x, box.y - start.y];
    const [along, across] = [x * towardsX + y * towardsY, Math.abs(x * towardsY + y * towardsX)];
    // Up and down never leave a column of cards.
    const leavesColumn = towardsY !== 0 && item.closest("section") !== from.closest("section");
    if (along < 1 || box.width === 0 || leavesColumn) continue;
    const cost = along + across * (towardsY === 0 ? 0.5 : 3);
    if (!best || cost < best.cost) best = { item, cost };
  }
  best?.item.focus();
}

function findAction(key: string, target: HTMLElement): (() => unknown) | undefined {
  const isTyping = target.matches("input, textarea, select");
  if (key === "Escape") return isTyping ? () => target.blur() : closePanel;
  if (isTyping) return undefined;
  const direction = directions[key];
  if (direction && target.matches("[data-id]")) return () => moveFocus(target, direction);
  if (key === "/") return () => document.querySelector<HTMLElement>("[type=search]")?.focus();
  if (key === "n") return openNewTask;
  const view = views[Number(key) - 1];
  return view && (() => location.assign(linkToView(view)));
}

export function handleShortcut(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const { form } = target as HTMLInputElement;
  if (form && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = target.closest("dialog[open]") ? undefined : findAction(event.key, target);
  if (!action) return;
  event.preventDefault();
  action();
}

import { computed, signal } from "@preact/signals";

export const views = ["board", "graph", "runs"] as const;
export type View = (typeof views)[number];

// The fragment is `#/VIEW/ID`, so links, reloads and the back button all work as usual.
const fragment = signal(location.hash);
addEventListener("hashchange", () => {
  fragment.value = location.hash;
});

export const view = computed(
  (): View => views.find((name) => name === fragment.value.split("/")[1]) ?? "board",
);
const selected = computed(() => fragment.value.split("/")[2]?.match(/^\w+$/)?.[0]);
export const selectedTask = computed(() => (view.value === "runs" ? undefined : selected.value));
export const selectedRun = computed(() => (view.value === "runs" ? selected.value : undefined));

export function linkTo(to: View, id?: string): string {
  return id === undefined ? `#/${to}` : `#/${to}/${id}`;
}

export function linkToTask(id: string): string {
  return linkTo(view.value === "runs" ? "board" : view.value, id);
}

/** The open task stays open between the board and the graph. */
export function linkToView(to: View): string {
  return linkTo(to, to === "runs" ? undefined : selectedTask.value);
}

export function closeDetail(): void {
  location.hash = linkTo(view.value);
}

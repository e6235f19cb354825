// The address holds the whole view, as `#/VIEW/ID?PARAMS`, so reloads, links and Back all work.
import { computed, type ReadonlySignal, signal } from "@preact/signals";

export const views = ["board", "graph", "runs"] as const;
export type View = (typeof views)[number];

export const filterNames = ["search", "plan", "owner", "label", "priority"] as const;
export type FilterName = (typeof filterNames)[number];
/** `column` is the one shown on a narrow screen, `focus` the graph's centre, `tab` the panel's. */
type ParamName = FilterName | "runSearch" | "column" | "focus" | "draw" | "tab";
type Params = Partial<Record<ParamName, string>>;

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

const route = computed(() => {
  const [, name, id, query] = /^#\/(\w+)(?:\/(\w+))?(?:\?(.*))?$/.exec(hash.value) ?? [];
  return {
    view: views.find((candidate) => candidate === name) ?? "board",
    id,
    params: Object.fromEntries(new URLSearchParams(query)) as Params,
  };
});

export const view = computed(() => route.value.view);
export const selectedTask = computed(() => (view.value === "runs" ? undefined : route.value.id));
export const selectedRun = computed(() => (view.value === "runs" ? route.value.id : undefined));

/** One parameter of the address, or an empty string. */
export function watchParam(name: ParamName): ReadonlySignal<string> {
  return computed(() => route.value.params[name] ?? "");
}

/** A link to a view. The filters carry over to every view, and the other parameters within one. */
export function linkTo(to: View, id?: string, changes: Params = {}): string {
  const { params } = route.value;
  const filters = Object.fromEntries(filterNames.map((name) => [name, params[name]]));
  const merged = { ...(to === view.value ? params : filters), tab: "", ...changes };
  const entries = Object.entries(merged).filter((entry): entry is [string, string] => !!entry[1]);
  const query = entries.length > 0 ? `?${new URLSearchParams(entries)}` : "";
  return `#/${to}${id ? `/${id}` : ""}${query}`;
}

export function linkToTask(id: string, tab?: "changes"): string {
  return view.value === "graph"
    ? linkTo("graph", id, { focus: id, tab })
    : linkTo("board", id, { tab });
}

/** The open task stays open between the board and the graph. */
export function linkToView(to: View): string {
  const id = to === "runs" ? undefined : selectedTask.value;
  return linkTo(to, id, to === "graph" && id ? { focus: id } : {});
}

/** Changes parameters without adding to the browser's history. */
export function setParams(changes: Params): void {
  const { id, params } = route.peek();
  hash.value = linkTo(view.peek(), id, { tab: params.tab, ...changes });
  history.replaceState(null, "", hash.peek());
}

export function closePanel(): void {
  location.hash = linkTo(view.value);
}

import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { formatNumber } from "../components/format.js";
import { Icon, IconButton } from "../components/icon.js";
import { buildUrl } from "../state/api.js";
import { connection } from "../state/connection.js";
import { about, cards, runs } from "../state/list.js";
import { linkToView, view, views } from "../state/route.js";
import { type Column, columns, getColumn } from "../state/stages.js";
import { createStoredSignal } from "../state/storage.js";
import { openNewTask } from "../task/task-drafts.js";
import { WorkerStatus } from "./worker-status.js";

const viewNames = { board: "Board", graph: "Graph", runs: "Runs" };
const connectionNames = {
  connecting: "Connecting",
  live: "Live",
  lost: "Offline",
  refused: "Offline",
};

function Progress(): JSX.Element | null {
  const counts: Record<Column, number> = {
    attention: 0,
    blocked: 0,
    ready: 0,
    in_progress: 0,
    completed: 0,
  };
  for (const card of cards.value) counts[getColumn(card)]++;
  if (cards.value.length === 0) return null;
  return (
    <p class="progress">
      <span class="bar">
        {columns
          .toReversed()
          .map(
            (column) =>
              counts[column] > 0 && (
                <span key={column} class={`is-${column}`} style={`flex-grow:${counts[column]}`} />
              ),
          )}
      </span>
      <span>
        <b>{formatNumber(counts.completed)}</b> of {formatNumber(cards.value.length)} done
      </span>
    </p>
  );
}

function RunningCount(): JSX.Element | null {
  const { length } = [...runs.value.items.values()].filter(({ hasEnded }) => !hasEnded);
  return length === 0 ? null : (
    <span class="count running">
      {formatNumber(length)}
      <span class="sr-only"> unfinished</span>
    </span>
  );
}

/** Empty to follow the system. */
const theme = createStoredSignal("theme", "", "localStorage");
effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

function switchTheme(): void {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches
    ? ["dark", "light"]
    : ["light", "dark"];
  theme.value = (theme.value || system) === system ? other : "";
}

export function Header(): JSX.Element {
  return (
    <header>
      <h1>
        <img src={buildUrl("icon.svg")} alt="" width={22} height={22} />
        <span class="truncate">{about.value?.list ?? "tasks"}</span>
      </h1>
      <nav aria-label="Views">
        {views.map((name, position) => (
          <a
            key={name}
            href={linkToView(name)}
            title={`${viewNames[name]} (${position + 1})`}
            aria-current={view.value === name ? "page" : undefined}
          >
            <Icon name={name} />
            {viewNames[name]} {name === "runs" && <RunningCount />}
          </a>
        ))}
      </nav>
      <WorkerStatus />
      <Progress />
      <p class={`connection is-${connection.value}`}>{connectionNames[connection.value]}</p>
      <IconButton icon="theme" label="Switch light and dark" onClick={switchTheme} />
      <button
        type="button"
        class="primary"
        title="New task (N)"
        aria-keyshortcuts="n"
        onClick={openNewTask}
      >
        <Icon name="plus" />
        New task
      </button>
    </header>
  );
}

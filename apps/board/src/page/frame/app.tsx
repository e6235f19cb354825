import type { JSX } from "preact";
import { Columns } from "../columns/columns.js";
import { GraphView } from "../graph/graph.js";
import { Announcement, Problem } from "../parts/action.js";
import { Empty, NoMatch } from "../parts/empty.js";
import { counted } from "../parts/words.js";
import { RunList } from "../runs/run-list.js";
import { RunPanel } from "../runs/run-panel.js";
import { found, matching, search } from "../state/filters.js";
import { cards, connection, runs, tasks } from "../state/list.js";
import { selectedRun, selectedTask, view } from "../state/place.js";
import { NewTaskDialog } from "../task/new-task.js";
import { TaskPanel } from "../task/task-panel.js";
import { FilterBar } from "./filter-bar.js";
import { Header } from "./header.js";

const connectionProblems: Record<string, string> = {
  lost: "The connection to “tasks board” is lost, so this may be out of date. Trying again…",
  refused: "This address is out of date. Open the one that “tasks board” printed last.",
};
const mostWarnings = 3;

function Problems(): JSX.Element {
  const warnings = [...tasks.value.warnings, ...runs.value.warnings];
  const rest = warnings.length - mostWarnings;
  return (
    <div class="problems">
      <Problem
        message={connectionProblems[connection.value] ?? (search.value && found.value?.error)}
      />
      {warnings.slice(0, mostWarnings).map((warning) => (
        <Problem key={warning} message={warning} />
      ))}
      {rest > 0 && <Problem message={`“tasks doctor” names ${counted(rest, "more problem")}.`} />}
    </div>
  );
}

function CurrentView(): JSX.Element | null {
  if (view.value === "runs") return <RunList />;
  if (!tasks.value.isLoaded) return null;
  if (cards.value.length === 0) {
    return (
      <Empty icon="board" title="No tasks yet">
        <p>
          Press <kbd>N</kbd> to add one, or bring in a plan with <code>tasks import plan.md</code>.
        </p>
      </Empty>
    );
  }
  if (matching.value.length === 0) return <NoMatch noun="task" />;
  return view.value === "graph" ? <GraphView /> : <Columns />;
}

function Detail(): JSX.Element | null {
  if (selectedRun.value) return <RunPanel key={selectedRun.value} id={selectedRun.value} />;
  return selectedTask.value ? <TaskPanel key={selectedTask.value} id={selectedTask.value} /> : null;
}

export function App(): JSX.Element {
  return (
    <>
      <Header />
      <Problems />
      <main>
        <div class="view">
          <FilterBar />
          <p class="spoken">The arrow keys move between items, and Enter opens one.</p>
          <CurrentView />
        </div>
        <Detail />
      </main>
      <NewTaskDialog />
      <Announcement />
    </>
  );
}

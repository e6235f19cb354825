import type { JSX } from "preact";
import { Columns } from "../columns/columns.js";
import { PlanStrip } from "../columns/plan-strip.js";
import { Toast } from "../components/action.js";
import { Empty, NoMatch } from "../components/empty.js";
import { GraphView } from "../graph/graph.js";
import { RunList } from "../runs/run-list.js";
import { RunPanel } from "../runs/run-panel.js";
import {
  clearFilters,
  isSearching,
  matchingCards,
  searchedId,
  searchResult,
} from "../state/filters.js";
import { cards, tasks } from "../state/list.js";
import { selectedRun, selectedTask, view } from "../state/route.js";
import { TaskLink } from "../task/links.js";
import { TaskDialog } from "../task/task-dialog.js";
import { TaskPanel } from "../task/task-panel.js";
import { Banners } from "./banners.js";
import { FilterBar } from "./filter-bar.js";
import { Header } from "./header.js";

function CurrentView(): JSX.Element | null {
  if (view.value === "runs") return <RunList />;
  if (!tasks.value.isLoaded) return null;
  const archived = searchResult.value?.value?.archived;
  if (archived && matchingCards.value.length === 0) {
    return (
      <Empty icon="search" title={`#${archived.id} is archived`}>
        <TaskLink id={archived.id} archivedSubject={archived.subject} />
      </Empty>
    );
  }
  if (cards.value.length === 0) {
    return (
      <Empty icon="board" title="No tasks yet">
        <p>
          Press <kbd>N</kbd> to add one, or import a plan with <code>tasks import plan.md</code>.
        </p>
      </Empty>
    );
  }
  const mayMatch = matchingCards.value.length > 0 || isSearching.value;
  if (view.value === "graph" && (mayMatch || searchedId.value)) return <GraphView />;
  return mayMatch ? <Columns /> : <NoMatch noun="task" onClear={clearFilters} />;
}

function CurrentPanel(): JSX.Element | null {
  if (selectedRun.value) return <RunPanel key={selectedRun.value} id={selectedRun.value} />;
  return selectedTask.value ? <TaskPanel key={selectedTask.value} id={selectedTask.value} /> : null;
}

export function App(): JSX.Element {
  return (
    <>
      <Header />
      <Banners />
      <main>
        <div class="view">
          <FilterBar />
          {view.value === "board" && <PlanStrip />}
          <p class="sr-only">The arrow keys move between items, and Enter opens one.</p>
          <CurrentView />
        </div>
        <CurrentPanel />
      </main>
      <TaskDialog />
      <Toast />
    </>
  );
}

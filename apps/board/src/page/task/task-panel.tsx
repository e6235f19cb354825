import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { TaskDetail } from "../../protocol.js";
import { ErrorMessage } from "../components/action.js";
import { Status } from "../components/badges.js";
import { Icon } from "../components/icon.js";
import { Panel, Title } from "../components/panel.js";
import { Changes } from "../review/changes.js";
import { get } from "../state/api.js";
import { tasks } from "../state/list.js";
import { createQuery } from "../state/query.js";
import { linkToTask, selectedTask, watchParam } from "../state/route.js";
import { getDisplayState, stateNames } from "../state/stages.js";
import { TaskDetails } from "./task-details.js";
import { openEditTask } from "./task-drafts.js";

// The server sends a new card for every change to a task, which makes the query run again.
const selectedCard = computed(() => tasks.value.items.get(selectedTask.value ?? ""));
const detailQuery = createQuery(
  () => selectedCard.value?.id ?? selectedTask.value,
  (id) => get<TaskDetail>(`tasks/${id}`),
);
const tab = watchParam("tab");

function Tabs({ id, showsChanges }: { id: string; showsChanges: boolean }): JSX.Element {
  return (
    <nav aria-label="Task">
      <a href={linkToTask(id)} aria-current={showsChanges ? undefined : "page"}>
        Details
      </a>
      <a href={linkToTask(id, "changes")} aria-current={showsChanges ? "page" : undefined}>
        Changes
      </a>
    </nav>
  );
}

export function TaskPanel({ id }: { id: string }): JSX.Element {
  const { value: detail, error } = detailQuery.value?.key === id ? detailQuery.value : {};
  const task = detail?.task;
  const summary = task ?? selectedCard.value;
  const state = summary && getDisplayState(summary);
  const showsChanges = tab.value === "changes";
  const heading = (
    <>
      <span class="id">#{id}</span>
      {state && <Status name={state}>{stateNames[state]}</Status>}
      {task?.archived && <span class="label">Archived</span>}
      {task && !task.archived && (
        <button type="button" class="quiet" onClick={() => openEditTask(task)}>
          <Icon name="edit" />
          Edit
        </button>
      )}
    </>
  );
  return (
    <Panel id={id} label={`Task #${id}`} heading={heading} size={showsChanges ? "full" : undefined}>
      <div class="panel-body">
        <div class="task-title">
          {summary && <Title>{summary.subject}</Title>}
          {(task?.job || showsChanges) && <Tabs id={id} showsChanges={showsChanges} />}
        </div>
        <ErrorMessage message={error} />
        {detail && !showsChanges && <TaskDetails detail={detail} card={selectedCard.value} />}
        {task && showsChanges && <Changes task={task} />}
      </div>
    </Panel>
  );
}

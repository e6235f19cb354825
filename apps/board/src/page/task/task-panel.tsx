import type { JSX } from "preact";
import { ErrorMessage } from "../components/action.js";
import { Status } from "../components/badges.js";
import { Icon } from "../components/icon.js";
import { Panel, Title } from "../components/panel.js";
import { Changes } from "../review/changes.js";
import { linkToTask, watchParam } from "../state/route.js";
import { getDisplayState, stateNames } from "../state/stages.js";
import { selectedCard, selectedDetail } from "./selected-task.js";
import { TaskDetails } from "./task-details.js";
import { openEditTask } from "./task-drafts.js";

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
  const { value: detail, error } = selectedDetail.value ?? {};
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
        <button type="button" class="quiet" onClick={() => openEditTask(id)}>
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
          {(detail?.hasWork || task?.branch || showsChanges) && (
            <Tabs id={id} showsChanges={showsChanges} />
          )}
        </div>
        <ErrorMessage message={error} />
        {detail && !showsChanges && <TaskDetails detail={detail} card={selectedCard.value} />}
        {task && showsChanges && <Changes task={task} />}
      </div>
    </Panel>
  );
}

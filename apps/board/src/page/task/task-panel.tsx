import { computed } from "@preact/signals";
import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import type { TaskDetail } from "../../protocol.js";
import { Problem, useAction } from "../parts/action.js";
import { Agent, Labels, Status } from "../parts/badges.js";
import { Fact, Panel, Section, Title } from "../parts/panel.js";
import { Ago } from "../parts/time.js";
import { keepAsking } from "../state/asking.js";
import { tasks } from "../state/list.js";
import { selectedTask } from "../state/place.js";
import { get, post } from "../state/server.js";
import { priorityNames, stageNames } from "../state/stages.js";
import { History } from "./history.js";
import { Attempts, TaskLinks } from "./links.js";
import { Notes } from "./notes.js";

// Any change to a task brings a new card, even one that looks the same.
const selectedCard = computed(() => tasks.value.items.get(selectedTask.value ?? ""));
const detail = keepAsking(
  () => selectedCard.value?.id ?? selectedTask.value,
  (id) => get<TaskDetail>(`tasks/${id}`),
);

function Actions({ task }: { task: Task }): JSX.Element {
  const action = useAction();
  const isOpen = task.status !== "completed" && !task.archived;

  function button(name: string, done: string, hint: string): JSX.Element {
    async function act(): Promise<string> {
      await post(`tasks/${task.id}/${name.toLowerCase()}`);
      // The button is about to go, and the focus must not go with it.
      document.querySelector<HTMLElement>(".panel")?.focus();
      return `#${task.id} ${done}`;
    }
    return (
      <p class="action">
        <button type="button" aria-disabled={action.isBusy} onClick={() => action.perform(act)}>
          {name}
        </button>
        {hint}
      </p>
    );
  }

  return (
    <>
      {task.hold && <p class="prose hold">{task.hold}</p>}
      {isOpen &&
        task.hold &&
        button("Retry", "is off hold", "Lifts the hold, so it can be taken again.")}
      {isOpen &&
        (task.owner || task.status === "in_progress") &&
        button("Release", "is released", "Returns it to pending, with no owner.")}
      <Problem message={action.error} />
    </>
  );
}

function Detail({ task, history }: TaskDetail): JSX.Element {
  const ago = (at?: string): JSX.Element | undefined => (at ? <Ago at={at} /> : undefined);
  return (
    <>
      <Title>{task.subject}</Title>
      <Actions task={task} />
      <dl class="facts">
        <Fact name="Owner">{task.owner && <Agent name={task.owner} />}</Fact>
        <Fact name="Doing">{task.stage === "in_progress" && task.activeForm}</Fact>
        <Fact name="Priority">{priorityNames[task.priority]}</Fact>
        <Fact name="Labels">{task.labels.length > 0 && <Labels labels={task.labels} />}</Fact>
        <Fact name="Created">{ago(task.createdAt)}</Fact>
        <Fact name="Started">{ago(task.startedAt)}</Fact>
        <Fact name="Completed">{ago(task.completedAt)}</Fact>
      </dl>
      {task.description && (
        <Section title="Description">
          <p class="prose">{task.description}</p>
        </Section>
      )}
      {task.result && (
        <Section title="Result">
          <p class="prose result">{task.result}</p>
        </Section>
      )}
      <TaskLinks title="Part of" ids={task.parent ? [task.parent] : []} />
      <TaskLinks title="Subtasks" ids={task.subtasks} />
      <TaskLinks title="Waits for" ids={task.openBlockers} />
      <TaskLinks title="Came after" ids={finishedBlockersOf(task)} />
      <TaskLinks title="Blocks" ids={task.blocks} />
      <Attempts attempts={task.attempts} />
      <Notes task={task} />
      {task.metadata && Object.keys(task.metadata).length > 0 && (
        <Section title="Metadata">
          <pre class="prose code">{JSON.stringify(task.metadata, undefined, 2)}</pre>
        </Section>
      )}
      <History {...history} />
    </>
  );
}

function finishedBlockersOf({ blockedBy, openBlockers }: Task): string[] {
  const open = new Set(openBlockers);
  return blockedBy.filter((id) => !open.has(id));
}

export function TaskPanel({ id }: { id: string }): JSX.Element {
  const { value, error } = detail.value?.key === id ? detail.value : {};
  const card = selectedCard.value;
  const stage = card?.stage ?? value?.task.stage;
  const heading = (
    <>
      <span class="id">#{id}</span>
      {stage && <Status name={stage}>{stageNames[stage]}</Status>}
      {value?.task.archived && <span class="label">Archived</span>}
    </>
  );
  return (
    <Panel id={id} label={`Task #${id}`} heading={heading}>
      <div class="panel-body">
        {value ? <Detail {...value} /> : card && <Title>{card.subject}</Title>}
        <Problem message={error} />
      </div>
    </Panel>
  );
}

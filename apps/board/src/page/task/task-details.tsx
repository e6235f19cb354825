import type { JSX } from "preact";
import type { Card, TaskDetail } from "../../protocol.js";
import { describeProgress } from "../columns/plan-strip.js";
import { Agent, Labels } from "../components/badges.js";
import { capitalize, formatUsage } from "../components/format.js";
import { Fact, Section } from "../components/panel.js";
import { Ago } from "../components/time.js";
import { getActivity } from "../state/list.js";
import { plans } from "../state/plans.js";
import { priorityNames } from "../state/stages.js";
import { Attempts } from "./attempts.js";
import { describeBlock } from "./describe-block.js";
import { History } from "./history.js";
import { Landing } from "./landing.js";
import { TaskLinks } from "./links.js";
import { Notes } from "./notes.js";
import { TaskActions } from "./task-actions.js";

/** `card` is absent for an archived task. */
export function TaskDetails({ detail, card }: { detail: TaskDetail; card?: Card }): JSX.Element {
  const { task, history, archivedSubjects, unmergedBranch, testChange } = detail;
  const openBlockers = new Set(task.openBlockers);
  const plan = plans.value.get(task.id);
  const links = {
    Plan: task.plan && task.parent && task.plan !== task.parent ? [task.plan] : [],
    "Part of": task.parent ? [task.parent] : [],
    Subtasks: task.subtasks,
    "Blocked by": task.openBlockers,
    "Blocked through its parent by": task.inheritedBlockers,
    "Came after": task.blockedBy.filter((id) => !openBlockers.has(id)),
    Blocks: task.blocks,
  };
  const times = { Created: task.createdAt, Started: task.startedAt, Completed: task.completedAt };
  return (
    <>
      <TaskActions {...detail} />
      <dl class="facts">
        <Fact name="Waiting">{card?.stage === "blocked" && describeBlock(card)}</Fact>
        <Fact name="Done">{plan && describeProgress(plan)}</Fact>
        <Fact name="Branch">{task.branch && <code>{plan?.branch ?? task.branch}</code>}</Fact>
        <Fact name="Owner">{task.owner && <Agent name={task.owner} />}</Fact>
        <Fact name="Phase">{card?.phase && capitalize(card.phase)}</Fact>
        <Fact name="Activity">{card && getActivity(card)}</Fact>
        <Fact name="Usage">{task.usage && formatUsage(task.usage)}</Fact>
        <Fact name="Change">
          {!task.branch && (task.commit || task.unchanged || unmergedBranch) && (
            <Landing {...task} unmergedBranch={unmergedBranch} />
          )}
        </Fact>
        <Fact name="Check">{detail.withoutCheck && "Unchecked: its worker had no check"}</Fact>
        <Fact name="Warning">
          {detail.isUnchecked && "Completed by force or by another program, not by its worker"}
        </Fact>
        <Fact name="Tests">
          {testChange && `${capitalize(testChange.files)}. ${testChange.reason}`}
        </Fact>
        <Fact name="Priority">{priorityNames[task.priority]}</Fact>
        <Fact name="Labels">{task.labels.length > 0 && <Labels labels={task.labels} />}</Fact>
        {Object.entries(times).map(([name, at]) => (
          <Fact key={name} name={name}>
            {at && <Ago at={at} />}
          </Fact>
        ))}
      </dl>
      {task.description && (
        <Section title={task.branch ? "Goal" : "Description"}>
          <p class="prose">{task.description}</p>
        </Section>
      )}
      {task.result && (
        <Section title="Result">
          <p class="prose callout is-completed">{task.result}</p>
        </Section>
      )}
      {Object.entries(links).map(([title, ids]) => (
        <TaskLinks key={title} title={title} ids={ids} archivedSubjects={archivedSubjects} />
      ))}
      <Attempts {...detail} />
      <Notes task={task} />
      {task.metadata && Object.keys(task.metadata).length > 0 && (
        <Section title="Metadata">
          <pre class="prose callout">{JSON.stringify(task.metadata, undefined, 2)}</pre>
        </Section>
      )}
      <History {...history} />
    </>
  );
}

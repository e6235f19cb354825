import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import type { Card } from "../../protocol.js";
import { Agent, Labels, Priority, Status } from "../components/badges.js";
import { capitalize, formatNumber } from "../components/format.js";
import { Icon, type IconName } from "../components/icon.js";
import { Ago, Elapsed } from "../components/time.js";
import { getActivity } from "../state/list.js";
import { linkToTask, selectedTask } from "../state/route.js";
import { attentionNames, getDisplayState } from "../state/stages.js";
import { AnswerForm } from "../task/answer-form.js";
import { describeBlock } from "../task/describe-block.js";
import { Landing } from "../task/landing.js";

const maxLabels = 12;

/** One line on why the task is in its column. */
function describeState(card: Card): string | undefined {
  if (card.stage === "completed" || card.attention === "question") return undefined;
  if (card.attention === "abandoned") return "Its owner is gone, so anyone can take it";
  if (card.hold) return card.hold;
  if (card.stage !== "in_progress") return describeBlock(card);
  const parts = [card.phase && capitalize(card.phase), getActivity(card)];
  return parts.filter(Boolean).join(" · ");
}

function Counter(props: { icon: IconName; name: string; value: string | number }): JSX.Element {
  return (
    <span class="counter" title={props.name}>
      <Icon name={props.icon} />
      <span class="sr-only">{props.name}: </span>
      {props.value}
    </span>
  );
}

/** Only the first card of a column is a tab stop. The arrow keys reach the rest. */
export function TaskCard({ card, isFirst }: { card: Card; isFirst: boolean }): JSX.Element {
  const { id, attention, subtasks, attempts = 0, labels = [] } = card;
  const isSelected = useComputed(() => selectedTask.value === id).value;
  const reason = describeState(card);
  return (
    <li class={`card-box is-${getDisplayState(card)}`}>
      <a
        class="card"
        href={linkToTask(id)}
        data-id={id}
        tabIndex={isFirst ? 0 : -1}
        aria-current={isSelected}
      >
        <span class="card-top">
          <span class="id">#{id}</span>
          <Priority value={card.priority} />
          {card.plan === id && <span class="label">Plan</span>}
          {card.parent && <span class="truncate">part of #{card.parent}</span>}
          {subtasks && (
            <Counter
              icon="subtasks"
              name="Subtasks done"
              value={`${subtasks.total - subtasks.open}/${subtasks.total}`}
            />
          )}
          {attempts > 1 && <Counter icon="retry" name="Attempts" value={attempts} />}
          {card.notes && <Counter icon="note" name="Notes" value={card.notes} />}
          <span class="card-corner">
            {attention && <Status name={attention}>{attentionNames[attention]}</Status>}
            {card.stage === "completed" && card.completedAt && <Ago at={card.completedAt} />}
            {!attention && card.startedAt && <Elapsed from={Date.parse(card.startedAt)} />}
          </span>
        </span>
        <span class="subject">{card.subject}</span>
        {reason && (
          <span class="reason">
            {!attention && <Icon name={card.stage === "in_progress" ? "running" : card.stage} />}
            <span>{reason}</span>
          </span>
        )}
        {card.stage === "completed" && card.plan !== id && <Landing {...card} />}
        {card.withoutCheck && <span class="landing">Unchecked</span>}
        <span class="card-bottom">
          {card.owner && <Agent name={card.owner} />}
          <Labels labels={labels.slice(0, maxLabels)} />
          {labels.length > maxLabels && `and ${formatNumber(labels.length - maxLabels)} more`}
        </span>
      </a>
      {attention === "question" && card.hold && <AnswerForm id={id} question={card.hold} />}
      {attention === "review" && (
        <a class="button" href={linkToTask(id, "changes")}>
          Review changes
        </a>
      )}
    </li>
  );
}

import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import type { Card } from "../../protocol.js";
import { Agent, Labels, Priority } from "../parts/badges.js";
import { Icon, type IconName } from "../parts/icon.js";
import { Ago, Elapsed } from "../parts/time.js";
import { someIds } from "../parts/words.js";
import { linkTo, selectedTask } from "../state/place.js";

const mostLabels = 3;

/** Why the task is where it is. */
function reasonOf(card: Card): string | undefined {
  if (card.stage === "completed") return undefined;
  if (card.stage === "abandoned") return "Abandoned: its owner is gone";
  if (card.hold) return `On hold: ${card.hold}`;
  if (card.stage === "in_progress") return card.activeForm;
  if (card.openBlockers) return `Waits for ${someIds(card.openBlockers)}`;
  if (card.blockedAncestor) return `Waits with its parent #${card.blockedAncestor}`;
  return card.subtasks?.open ? "Waits for its subtasks" : undefined;
}

function Tally(props: { icon: IconName; name: string; value: string | number }): JSX.Element {
  return (
    <span class="tally" title={props.name}>
      <Icon name={props.icon} />
      <span class="spoken">{props.name}: </span>
      {props.value}
    </span>
  );
}

/** Only the first card of a column is a tab stop. The arrow keys reach the rest. */
export function TaskCard({ card, isFirst }: { card: Card; isFirst: boolean }): JSX.Element {
  const { id, subtasks, runs = [] } = card;
  const isSelected = useComputed(() => selectedTask.value === id).value;
  const reason = reasonOf(card);
  return (
    <li>
      <a
        class={`card is-${card.stage}`}
        href={linkTo("board", id)}
        data-id={id}
        tabIndex={isFirst ? 0 : -1}
        aria-current={isSelected}
      >
        <span class="card-top">
          <span class="id">#{id}</span>
          <Priority value={card.priority} />
          {card.parent && <span class="clipped">part of #{card.parent}</span>}
          {subtasks && (
            <Tally
              icon="subtasks"
              name="Subtasks done"
              value={`${subtasks.total - subtasks.open}/${subtasks.total}`}
            />
          )}
          {runs.length > 1 && <Tally icon="retry" name="Attempts" value={runs.length} />}
          {card.notes && <Tally icon="note" name="Notes" value={card.notes} />}
          <span class="when">
            {card.stage === "completed" && card.completedAt && <Ago at={card.completedAt} />}
            {card.startedAt && <Elapsed from={Date.parse(card.startedAt)} />}
          </span>
        </span>
        <span class="subject">{card.subject}</span>
        {reason && (
          <span class="reason">
            <Icon name={card.stage === "in_progress" ? "running" : card.stage} />
            <span>{reason}</span>
          </span>
        )}
        <span class="card-bottom">
          {card.owner && <Agent name={card.owner} />}
          <Labels labels={card.labels?.slice(0, mostLabels)} />
        </span>
      </a>
    </li>
  );
}

import type { JSX } from "preact";
import { formatCount, formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { filters, setFilter } from "../state/filters.js";
import { type Plan, plans } from "../state/plans.js";
import { linkToTask } from "../state/route.js";
import { getDisplayState, stateNames } from "../state/stages.js";

/** The Plan menu has the rest. */
const maxPlans = 30;

export function describeProgress({ done, total }: Plan): string {
  return total === 0 ? "No tasks yet" : `${formatNumber(done)} of ${formatCount(total, "task")}`;
}

function PlanSummary({ plan }: { plan: Plan }): JSX.Element {
  const { card, branch, done, total } = plan;
  const isSelected = filters.plan.value === card.id;
  // A plan is blocked for as long as its tasks are under way, which is no cause for concern.
  const state = card.stage === "blocked" && !card.attention ? "pending" : getDisplayState(card);
  return (
    <li class={`plan is-${state}`}>
      <button
        type="button"
        class="quiet"
        aria-pressed={isSelected}
        title={`Show only the tasks of ${card.subject}`}
        onClick={() => setFilter("plan", isSelected ? "" : card.id)}
      >
        <Icon name={state} />
        <span class="id">#{card.id}</span>
        <bdi class="truncate">{card.subject}</bdi>
        {state !== "pending" && <span class="sr-only">, {stateNames[state]}</span>}
      </button>
      <p>
        <progress aria-hidden="true" value={done} max={total || 1} />
        {describeProgress(plan)}
      </p>
      <p>
        <code class="truncate" title={branch}>
          {branch}
        </code>
        <a href={linkToTask(card.id, "changes")} aria-label={`Changes of plan #${card.id}`}>
          Changes
        </a>
      </p>
    </li>
  );
}

/** Each plan's progress and branch, above the columns. */
export function PlanStrip(): JSX.Element | null {
  if (plans.value.size === 0) return null;
  return (
    <ul class="plans" aria-label="Plans">
      {[...plans.value.values()].slice(0, maxPlans).map((plan) => (
        <PlanSummary key={plan.card.id} plan={plan} />
      ))}
    </ul>
  );
}

import type { JSX } from "preact";
import type { WorkerRow } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { formatCompact, formatDollars } from "../components/format.js";
import type { IconName } from "../components/icon.js";
import { workers } from "../state/list.js";

const states: Record<WorkerRow["state"], { icon: IconName; text: string }> = {
  working: { icon: "running", text: "Worker running" },
  waiting: { icon: "pending", text: "Worker waiting" },
  paused: { icon: "paused", text: "Worker paused" },
  finished: { icon: "killed", text: "Worker finished" },
  died: { icon: "failed", text: "Worker died" },
};

/** Such as "15:00", or "Mon 15:00" for another day. */
function formatTime(time: number): string {
  const date = new Date(time);
  const weekday = date.toDateString() === new Date().toDateString() ? undefined : "short";
  return date.toLocaleString(undefined, { weekday, hour: "numeric", minute: "2-digit" });
}

/** Such as "$1.20 of $5.00". Tokens are shown if they are capped, or if no cost is reported. */
function describeSpending({ usage, budgetUsd, maxTokens }: WorkerRow): string {
  const tokens = usage.inputTokens + usage.outputTokens;
  const parts: string[] = [];
  if (budgetUsd || usage.costUsd) {
    const cap = budgetUsd ? `of ${formatDollars(budgetUsd)}` : "spent";
    parts.push(`${formatDollars(usage.costUsd ?? 0)} ${cap}`);
  }
  if (maxTokens || (tokens > 0 && parts.length === 0)) {
    const cap = maxTokens ? ` of ${formatCompact(maxTokens)}` : "";
    parts.push(`${formatCompact(tokens)}${cap} tokens`);
  }
  return parts.join(", ");
}

function Worker({ worker }: { worker: WorkerRow }): JSX.Element {
  const { name, branch, state, pausedUntil } = worker;
  const { icon, text } = states[state];
  const until = state === "paused" && pausedUntil ? ` until ${formatTime(pausedUntil)}` : "";
  return (
    <p class="worker" title={branch ? `${name}, landing on ${branch}` : name}>
      <Status name={icon}>{text + until}</Status>
      {describeSpending(worker)}
    </p>
  );
}

export function WorkerStatus(): JSX.Element | null {
  if (workers.value.length === 0) return null;
  return (
    <div class="workers">
      {workers.value.map((worker, index) => (
        <Worker key={index} worker={worker} />
      ))}
    </div>
  );
}

import type { JSX } from "preact";
import type { WorkerRow } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { formatCompact, formatDollars, formatTime } from "../components/format.js";
import type { IconName } from "../components/icon.js";
import { workers } from "../state/list.js";

const states: Record<WorkerRow["state"] | "stopped", { icon: IconName; text: string }> = {
  working: { icon: "running", text: "running" },
  waiting: { icon: "pending", text: "waiting" },
  paused: { icon: "paused", text: "paused" },
  finished: { icon: "killed", text: "finished" },
  stopped: { icon: "abandoned", text: "stopped" },
  died: { icon: "failed", text: "died" },
};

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

/** Such as "Worker paused until 15:00". A worker is named when there are several. */
export function WorkerState({ worker }: { worker: WorkerRow }): JSX.Element {
  const { name, state, stopped, pausedUntil } = worker;
  const { icon, text } = states[stopped ? "stopped" : state];
  const until = state === "paused" && pausedUntil ? ` until ${formatTime(pausedUntil)}` : "";
  return (
    <Status name={icon}>{`${workers.value.length > 1 ? name : "Worker"} ${text}${until}`}</Status>
  );
}

export function WorkerStatus(): JSX.Element | null {
  if (workers.value.length === 0) return null;
  const branches = new Set(workers.value.flatMap(({ branch }) => branch ?? []));
  return (
    <div class="workers">
      {workers.value.map((worker, index) => (
        <p key={index} class="worker">
          <WorkerState worker={worker} />
          {describeSpending(worker)}
        </p>
      ))}
      {[...branches].map((branch) => (
        <p key={branch} class="worker">
          Work lands on <code class="truncate">{branch}</code>
        </p>
      ))}
    </div>
  );
}

// The cards under "Needs you" that are about a worker and not about one task.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { WorkerRow } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { formatIds, formatTime } from "../components/format.js";
import { WorkerState } from "../layout/worker-status.js";
import { isFiltered } from "../state/filters.js";
import { cards, workers } from "../state/list.js";
import { TaskLink } from "../task/links.js";

const maxLinks = 3;

const hasUnfinishedTasks = computed(() => cards.value.some(({ stage }) => stage !== "completed"));
const stoppedWorkers = computed(() =>
  hasUnfinishedTasks.value
    ? workers.value.filter(({ stopped, state }) => stopped || state === "died")
    : [],
);

const hasRunningWorker = computed(() => workers.value.some(({ hasEnded }) => !hasEnded));
/** A worker began these, and a person has since approved, rejected, answered or retried them. */
const waitingIds = computed(() =>
  hasRunningWorker.value
    ? []
    : cards.value.filter(({ stage, hasWork }) => hasWork && stage === "ready").map(({ id }) => id),
);

/** A stopped worker's card has the command too, so waiting tasks then need none of their own. */
export const workerCardCount = computed(() =>
  isFiltered.value ? 0 : stoppedWorkers.value.length || Math.min(waitingIds.value.length, 1),
);

function NextStep({ worker }: { worker?: WorkerRow }): JSX.Element {
  if (!worker?.commandLine)
    return <p class="faint">To go on, start a worker the way it was started before.</p>;
  return (
    <>
      <p class="faint">To go on, run this in {worker.repository}:</p>
      <code class="callout command">{worker.commandLine}</code>
    </>
  );
}

function StoppedWorkerCard({ worker }: { worker: WorkerRow }): JSX.Element {
  const { stopped, startedAt, endedAt } = worker;
  return (
    <li class="card-box worker-card">
      <p class="card-top">
        <WorkerState worker={worker} />
        {endedAt && <span class="card-corner">at {formatTime(endedAt)}</span>}
      </p>
      <p class="prose">
        {stopped?.message ?? `It started at ${formatTime(startedAt)}, and its process was killed.`}
      </p>
      {stopped?.output && <p class="prose callout is-failed">{stopped.output}</p>}
      {stopped?.spared?.slice(0, maxLinks).map((id) => (
        <TaskLink key={id} id={id} />
      ))}
      <NextStep worker={worker} />
    </li>
  );
}

export function WorkerCards(): JSX.Element | null {
  if (workerCardCount.value === 0) return null;
  const ids = waitingIds.value;
  return (
    <ul class="cards worker-cards">
      {stoppedWorkers.value.map((worker) => (
        <StoppedWorkerCard key={`${worker.name} ${worker.startedAt}`} worker={worker} />
      ))}
      {stoppedWorkers.value.length === 0 && (
        <li class="card-box worker-card">
          <p class="card-top">
            <Status name="attention">No worker</Status>
          </p>
          <p>
            {formatIds(ids)} {ids.length === 1 ? "waits" : "wait"} for a worker, and none is running
            on this machine.
          </p>
          <NextStep worker={workers.value[0]} />
        </li>
      )}
    </ul>
  );
}

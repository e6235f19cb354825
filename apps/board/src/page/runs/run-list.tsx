import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { RunRow } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { Empty, NoMatch } from "../components/empty.js";
import { usePreservedFocus } from "../components/focus.js";
import { PagedList } from "../components/paged-list.js";
import { Ago, Elapsed } from "../components/time.js";
import { runs, taskByRun } from "../state/list.js";
import { linkTo, selectedRun, setParams, watchParam } from "../state/route.js";
import { statusNames } from "./status-names.js";

export const runSearch = watchParam("runSearch");

export function clearRunSearch(): void {
  setParams({ runSearch: "" });
}

export const matchingRuns = computed(() => {
  const words = runSearch.value.toLowerCase().split(/\s+/);
  return [...runs.value.items.values()]
    .filter((run) => {
      const texts = [run.id, run.description, run.command, run.starter, statusNames[run.status]];
      const text = texts.join("\n").toLowerCase();
      return words.every((word) => text.includes(word));
    })
    .sort((a, b) => Number(a.hasEnded) - Number(b.hasEnded) || b.startTime - a.startTime);
});

function Row({ run, isFirst }: { run: RunRow; isFirst: boolean }): JSX.Element {
  const task = taskByRun.value.get(run.id);
  return (
    <li>
      <a
        class="run"
        href={linkTo("runs", run.id)}
        data-id={run.id}
        tabIndex={isFirst ? 0 : -1}
        aria-current={selectedRun.value === run.id}
      >
        <Status name={run.status}>{statusNames[run.status]}</Status>
        <span class="run-text">
          <span class="truncate subject">{run.description}</span>
          <span class="truncate faint">
            <span class="id">{run.id}</span> · {run.type.replaceAll("_", " ")}
            {task && ` · task #${task.id}`}
            {!run.hasEnded && run.progress?.activity && ` · ${run.progress.activity}`}
            {run.status === "failed" && ` · ${run.outcome}`}
          </span>
        </span>
        <span class="run-times">
          <Elapsed {...run.clock} />
          <Ago at={run.startTime} />
        </span>
      </a>
    </li>
  );
}

export function RunList(): JSX.Element | null {
  usePreservedFocus();
  if (!runs.value.isLoaded) return null;
  if (runs.value.items.size === 0) {
    return (
      <Empty icon="runs" title="No runs yet">
        <p>
          What <code>tasks run</code> and <code>tasks work</code> start shows here, with its output.
        </p>
      </Empty>
    );
  }
  if (matchingRuns.value.length === 0) return <NoMatch noun="run" onClear={clearRunSearch} />;
  return (
    <section class="run-list" aria-label="Runs">
      <PagedList class="runs" items={matchingRuns.value} pageSize={40} loadsOnScroll>
        {(run, position) => <Row key={run.id} run={run} isFirst={position === 0} />}
      </PagedList>
    </section>
  );
}

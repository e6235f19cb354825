import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { RunRow } from "../../protocol.js";
import { Status } from "../parts/badges.js";
import { Empty, NoMatch } from "../parts/empty.js";
import { useKeptFocus } from "../parts/kept-focus.js";
import { LongList } from "../parts/long-list.js";
import { Ago, Elapsed } from "../parts/time.js";
import { search } from "../state/filters.js";
import { runs, taskOfRun } from "../state/list.js";
import { linkTo, selectedRun } from "../state/place.js";
import { statusNames } from "./run-panel.js";

export const matchingRuns = computed(() => {
  const words = search.value.toLowerCase().split(/\s+/);
  return [...runs.value.items.values()]
    .filter((run) => {
      const texts = [run.id, run.description, run.command, run.starter, statusNames[run.status]];
      const text = texts.join("\n").toLowerCase();
      return words.every((word) => text.includes(word));
    })
    .sort((a, b) => Number(a.hasEnded) - Number(b.hasEnded) || b.startTime - a.startTime);
});

function Row({ run, isFirst }: { run: RunRow; isFirst: boolean }): JSX.Element {
  const task = taskOfRun.value.get(run.id);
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
        <span class="run-words">
          <span class="clipped subject">{run.description}</span>
          <span class="clipped faint">
            <span class="id">{run.id}</span> · {run.type.replaceAll("_", " ")}
            {task && ` · task #${task.id}`}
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
  useKeptFocus();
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
  if (matchingRuns.value.length === 0) return <NoMatch noun="run" />;
  return (
    <section class="run-list" aria-label="Runs">
      <LongList class="runs" items={matchingRuns.value} step={40} growsOnScroll>
        {(run, position) => <Row key={run.id} run={run} isFirst={position === 0} />}
      </LongList>
    </section>
  );
}

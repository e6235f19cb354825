import type { Attempt } from "@tasks/core";
import type { JSX } from "preact";
import { Icon } from "../parts/icon.js";
import { LongList } from "../parts/long-list.js";
import { Section } from "../parts/panel.js";
import { Ago } from "../parts/time.js";
import { runs, tasks } from "../state/list.js";
import { linkTo, linkToTask } from "../state/place.js";
import { stageNames } from "../state/stages.js";

export function TaskLink({ id }: { id: string }): JSX.Element {
  const card = tasks.value.items.get(id);
  return (
    <a class="link-row" href={linkToTask(id)}>
      <Icon name={card?.stage ?? "minus"} />
      <span class="id">#{id}</span>
      <span class="clipped">{card?.subject ?? "Not in the working list"}</span>
      {card && <span class="spoken">, {stageNames[card.stage]}</span>}
    </a>
  );
}

export function TaskLinks({ title, ids }: { title: string; ids: string[] }): JSX.Element | null {
  if (ids.length === 0) return null;
  return (
    <Section title={title} count={ids.length > 1 ? ids.length : undefined}>
      <LongList class="links" items={ids} step={8}>
        {(id) => (
          <li key={id}>
            <TaskLink id={id} />
          </li>
        )}
      </LongList>
    </Section>
  );
}

function AttemptLink({ attempt }: { attempt: Attempt }): JSX.Element {
  const run = runs.value.items.get(attempt.run);
  const content = (
    <>
      <Icon name={run?.status ?? "minus"} />
      <span class="id">{attempt.run}</span>
      <span class="clipped">{run?.outcome ?? `ran on ${attempt.machine}; no output here`}</span>
      <Ago at={attempt.at} />
    </>
  );
  return run ? (
    <a class="link-row" href={linkTo("runs", run.id)}>
      {content}
    </a>
  ) : (
    <p class="link-row">{content}</p>
  );
}

export function Attempts({ attempts = [] }: { attempts?: Attempt[] }): JSX.Element | null {
  if (attempts.length === 0) return null;
  return (
    <Section title="Attempts" count={attempts.length}>
      <LongList class="links" items={attempts.toReversed()} step={8}>
        {(attempt) => (
          <li key={attempt.run}>
            <AttemptLink attempt={attempt} />
          </li>
        )}
      </LongList>
    </Section>
  );
}

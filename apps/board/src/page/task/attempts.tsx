import type { JSX } from "preact";
import type { Attempt, RunLink, TaskDetail } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { capitalize } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { PagedList } from "../components/paged-list.js";
import { Section } from "../components/panel.js";
import { Ago, Elapsed } from "../components/time.js";
import { runs } from "../state/list.js";
import { linkTo } from "../state/route.js";

function Step({ link }: { link: RunLink }): JSX.Element {
  const run = runs.value.items.get(link.run);
  const content = (
    <>
      <Icon name={run?.status ?? "minus"} />
      <span class="step-name">{link.step ? capitalize(link.step) : link.run}</span>
      <span class="truncate faint">
        {run?.outcome ?? `output removed, or only on ${link.machine}`}
      </span>
      {run && <Elapsed {...run.clock} />}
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

function AttemptItem({ number, failure, steps }: Attempt): JSX.Element {
  return (
    <li>
      <p class="byline">
        <b>Attempt {number}</b>
        {failure && <Status name="failed">Failed</Status>}
        <span>{steps[0] && <Ago at={steps[0].at} />}</span>
      </p>
      {failure && <p class="prose callout is-failed">{failure.cause}</p>}
      {steps.map((link) => (
        <Step key={link.run} link={link} />
      ))}
    </li>
  );
}

export function Attempts({ attempts, otherRuns }: TaskDetail): JSX.Element {
  return (
    <>
      {attempts.length > 0 && (
        <Section title="Attempts" count={attempts.length}>
          <PagedList class="attempts" items={attempts.toReversed()} pageSize={5}>
            {(attempt, index) => <AttemptItem key={attempts.length - index} {...attempt} />}
          </PagedList>
        </Section>
      )}
      {otherRuns.length > 0 && (
        <Section title="Runs" count={otherRuns.length}>
          <PagedList class="links" items={otherRuns.toReversed()} pageSize={5}>
            {(link) => (
              <li key={link.run}>
                <Step link={link} />
              </li>
            )}
          </PagedList>
        </Section>
      )}
    </>
  );
}

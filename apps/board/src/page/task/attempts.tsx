import type { JSX } from "preact";
import type { RunLink } from "../../protocol.js";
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
      <span class="truncate faint">{run?.outcome ?? `ran on ${link.machine}; no output here`}</span>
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

function Attempt({ number, steps }: { number: number; steps: RunLink[] }): JSX.Element {
  const hasFailed = steps.some(({ run }) => runs.value.items.get(run)?.status === "failed");
  return (
    <li>
      <p class="byline">
        <b>Attempt {number}</b>
        {hasFailed && <Status name="failed">Failed</Status>}
        {steps[0] && <Ago at={steps[0].at} />}
      </p>
      {steps.map((link) => (
        <Step key={link.run} link={link} />
      ))}
    </li>
  );
}

export function Attempts({ attempts }: { attempts: RunLink[][] }): JSX.Element | null {
  if (attempts.length === 0) return null;
  return (
    <Section title="Attempts" count={attempts.length}>
      <PagedList class="attempts" items={attempts.toReversed()} pageSize={5}>
        {(steps, index) => (
          <Attempt key={steps[0]?.run} number={attempts.length - index} steps={steps} />
        )}
      </PagedList>
    </Section>
  );
}

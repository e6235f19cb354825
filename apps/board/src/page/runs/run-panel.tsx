import type { JSX } from "preact";
import type { RunRow } from "../../protocol.js";
import { ErrorMessage, useAction } from "../components/action.js";
import { Agent, Status } from "../components/badges.js";
import { focusPanel } from "../components/focus.js";
import { formatCount } from "../components/format.js";
import { Fact, Panel, Title } from "../components/panel.js";
import { Ago, Elapsed } from "../components/time.js";
import { post } from "../state/api.js";
import { runs, taskByRun } from "../state/list.js";
import { TaskLink } from "../task/links.js";
import { Output } from "./output.js";
import { statusNames } from "./status-names.js";

function Facts({ run }: { run: RunRow }): JSX.Element {
  const { progress } = run;
  const task = taskByRun.value.get(run.id);
  return (
    <dl class="facts">
      <Fact name="Outcome">{run.outcome !== run.status && run.outcome}</Fact>
      <Fact name="Task">{task && <TaskLink id={task.id} />}</Fact>
      <Fact name="Command">
        {run.command && run.command !== run.description && <code>{run.command}</code>}
      </Fact>
      <Fact name="Folder">
        <code>{run.cwd}</code>
      </Fact>
      <Fact name="Started">
        <Ago at={run.startTime} /> by <Agent name={run.starter} />
      </Fact>
      <Fact name="Time">
        <Elapsed {...run.clock} />
      </Fact>
      <Fact name="Progress">
        {progress &&
          `${formatCount(progress.tools, "tool call")}, ${formatCount(progress.tokens, "token")}`}
      </Fact>
      <Fact name="Activity">{!run.hasEnded && progress?.activity}</Fact>
    </dl>
  );
}

export function RunPanel({ id }: { id: string }): JSX.Element {
  const run = runs.value.items.get(id);
  const action = useAction();

  async function stop(): Promise<string> {
    await post(`runs/${id}/stop`);
    focusPanel();
    return `Stopped ${id}`;
  }

  const heading = (
    <>
      <span class="id">{id}</span>
      {run && <Status name={run.status}>{statusNames[run.status]}</Status>}
      {run && !run.hasEnded && (
        <button
          type="button"
          class="danger"
          aria-disabled={action.isBusy}
          onClick={() => action.run(stop)}
        >
          {action.isBusy ? "Stopping…" : "Stop"}
        </button>
      )}
    </>
  );
  return (
    <Panel id={id} label={`Run ${id}`} heading={heading} size="wide">
      <div class="panel-body">
        {run && <Title>{run.description}</Title>}
        <ErrorMessage message={action.error} />
        {run && <Facts run={run} />}
        <Output id={id} />
      </div>
    </Panel>
  );
}

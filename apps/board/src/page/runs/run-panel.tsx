import type { JSX } from "preact";
import type { RunRow } from "../../protocol.js";
import { Problem, useAction } from "../parts/action.js";
import { Agent, Status } from "../parts/badges.js";
import { Fact, Panel, Title } from "../parts/panel.js";
import { Ago, Elapsed } from "../parts/time.js";
import { counted } from "../parts/words.js";
import { runs, taskOfRun } from "../state/list.js";
import { post } from "../state/server.js";
import { TaskLink } from "../task/links.js";
import { Output } from "./output.js";

export const statusNames: Record<RunRow["status"], string> = {
  pending: "Pending",
  running: "Running",
  paused: "Paused",
  completed: "Completed",
  failed: "Failed",
  killed: "Stopped",
};

function Facts({ run }: { run: RunRow }): JSX.Element {
  const { progress } = run;
  const task = taskOfRun.value.get(run.id);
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
          `${counted(progress.tools, "tool call")}, ${counted(progress.tokens, "token")}`}
      </Fact>
      <Fact name="Doing">{!run.hasEnded && progress?.activity}</Fact>
    </dl>
  );
}

export function RunPanel({ id }: { id: string }): JSX.Element {
  const run = runs.value.items.get(id);
  const action = useAction();

  async function stop(): Promise<string> {
    await post(`runs/${id}/stop`);
    document.querySelector<HTMLElement>(".panel")?.focus();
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
          onClick={() => action.perform(stop)}
        >
          {action.isBusy ? "Stopping…" : "Stop"}
        </button>
      )}
    </>
  );
  return (
    <Panel id={id} label={`Run ${id}`} heading={heading}>
      <div class="panel-body run-body">
        {run && <Title>{run.description}</Title>}
        <Problem message={action.error} />
        {run && <Facts run={run} />}
        <Output id={id} />
      </div>
    </Panel>
  );
}

import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "@tasks/process/child";
import { describeError } from "@tasks/process/child";
import { describeStatus } from "../../base/describe-status.js";
import type { Fields, RunContext, RunType } from "../../base/run-type.js";
import type { BaseSpec, BaseState, RunSpec, TaskState } from "../../base/state.js";
import { requireText } from "../../errors.js";
import { workflowRunner } from "./workflow-runner.js";

/** A JavaScript module whose default export is a `Workflow`. */
export interface WorkflowSpec extends BaseSpec {
  type: "local_workflow";
  /** Its path, from `cwd`. */
  module: string;
  args?: string[];
}

export interface WorkflowState extends BaseState {
  type: "local_workflow";
  module: string;
  /** How many runs it has started. Each has this run as its `parentId`. */
  runCount: number;
}

declare module "../../base/state.js" {
  interface RunTypes {
    local_workflow: { spec: WorkflowSpec; state: WorkflowState };
  }
}

/** What it returns becomes the run's `result`, and what it prints the run's output. */
export type Workflow = (context: {
  /**
   * Runs a shell command or any spec that is plain data. Returns the final record with the tail of
   * the output, or rejects, with that record as `error.run`, unless the run completed.
   */
  run(spec: Command | RunSpec): Promise<TaskState & { output: string }>;
  args: string[];
}) => unknown;

type FromWorkflow = { call: number; spec: RunSpec } | { outcome: Fields<WorkflowState> };

export const localWorkflow: RunType<WorkflowSpec, WorkflowState> = {
  letter: "w",
  isCoordinator: true,

  describe: ({ module }) => ({
    description: requireText(module, "The module"),
    module,
    runCount: 0,
  }),

  async start({ module, args = [] }, run) {
    const file = path.resolve(run.state.cwd, module);
    if (!existsSync(file)) throw new Error(`The module ${file} does not exist`);
    const child = await run.spawn([process.execPath, "-e", workflowRunner], {
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    // Sending fails only if the workflow has exited, and then nothing is waiting for the message.
    const send = (message: object): void => void child.send(message, () => {});
    let outcome: Fields<WorkflowState> | undefined;
    for (const stream of [child.stdout, child.stderr])
      stream?.on("data", (bytes) => run.write(bytes));
    child.on("message", async (sent) => {
      // The module can send messages of its own, of any shape.
      const message: FromWorkflow | Record<never, never> = Object(sent);
      if ("outcome" in message) outcome = message.outcome;
      if ("call" in message) send({ call: message.call, ...(await runStep(message.spec, run)) });
    });
    send({ url: pathToFileURL(file).href, args });
    return {
      ended: run.waitForExit(child).then(
        () =>
          outcome ?? {
            error: `It exited with ${child.signalCode ?? child.exitCode} before it returned`,
          },
      ),
    };
  },
};

async function runStep(spec: RunSpec, workflow: RunContext<WorkflowState>): Promise<object> {
  try {
    const { id, description } = await workflow.startChild(spec);
    workflow.update({ runCount: workflow.state.runCount + 1 });
    workflow.write(`${id} started: ${description}\n`);
    const timeoutMs = Number.POSITIVE_INFINITY;
    const { run, output } = await workflow.runtime.read(id, { wait: true, timeoutMs });
    const status = describeStatus(run);
    workflow.write(`${id} ${status}\n`);
    const error = run.status === "completed" ? undefined : `${id} "${description}" ${status}`;
    return { run: { ...run, output }, error };
  } catch (error) {
    return { error: describeError(error) };
  }
}

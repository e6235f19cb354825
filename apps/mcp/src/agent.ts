import type { TaskList } from "@tasks/core";
import { reviveSupervisor } from "@tasks/runtime/revive";
import {
  createTaskTools,
  createToolbox,
  createWorkerTools,
  mailboxNotices,
  type NoticeSource,
  type Toolbox,
  todoWriteTool,
} from "@tasks/tools";
import { createRunTools, runNotices } from "@tasks/tools/runs";
import type { ServerOptions } from "./options.js";
import { listResources } from "./resources/list-resources.js";
import { runResources } from "./resources/run-resources.js";
import type { ResourceSource } from "./resources/source.js";
import { createRuns } from "./runs.js";

/** The instructions, tools and resources that the server offers one agent. */
export interface Agent {
  instructions: string;
  toolbox: Toolbox;
  resources: ResourceSource[];
}

/** Chooses an agent's tools, the notices that are appended to their results, and its resources. */
export function createAgent(list: TaskList, warnings: NoticeSource, options: ServerOptions): Agent {
  const { todoV1, verificationNudge, allowRun, cwd, env: baseEnv } = options;
  if (list.settings.insideRun && !todoV1 && !allowRun) {
    const toolbox = createToolbox({
      tools: createWorkerTools(list),
      notices: [warnings, mailboxNotices(list)],
    });
    return { instructions: workerInstructions, toolbox, resources: [] };
  }
  const runs = createRuns(list);
  const runTools = createRunTools(runs.open, { allowRun, cwd, baseEnv });
  const finishedRuns: NoticeSource = async (room) => {
    if (!runs.exist()) return [];
    await reviveSupervisor({ dir: list.settings.runsFolder });
    return runNotices(runs.open)(room);
  };
  const tools = todoV1
    ? [todoWriteTool({ verificationNudge })]
    : createTaskTools(list, { verificationNudge });
  const notices = todoV1 ? [] : [warnings, mailboxNotices(list)];
  const resources = todoV1 ? [] : [listResources(list)];
  return {
    instructions: todoV1 ? todoInstructions : listInstructions(list.agent),
    toolbox: createToolbox({ tools: [...tools, ...runTools], notices: [...notices, finishedRuns] }),
    resources: [...resources, runResources(runs)],
  };
}

const workerInstructions =
  "Your task is already claimed for you, and your prompt says how to end it. Messages for you follow a tool's result.";

const todoInstructions =
  "For work of three or more steps, keep a checklist with TodoWrite. It lasts for this session.";

function listInstructions(agent: string): string {
  return [
    `This is a task list that people and other agents share. Your name on it is ${JSON.stringify(agent)}.`,
    "For work of three or more steps: see what is there with TaskList, add what is missing with TaskPlan, take a task with TaskClaim, and complete it with TaskUpdate and a result.",
    "If you cannot do a task, set its hold to the reason. To ask a person, use TaskAsk. Messages for you follow a tool's result.",
  ].join(" ");
}

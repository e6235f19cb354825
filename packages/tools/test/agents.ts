import { type OpenOptions, openTaskList } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import {
  createTaskTools,
  createToolbox,
  mailboxNotices,
  type TaskToolOptions,
  warningNotices,
} from "../src/index.js";

/** An agent with the list tools, on a new list unless `dir` names a folder that has one. */
export async function openAgent(
  agent = "alice",
  { verificationNudge, longestWaitMs, ...options }: OpenOptions & TaskToolOptions = {},
) {
  const { onWarning, notices } = warningNotices();
  const dir = options.dir ?? scratchFolder();
  const list = await openTaskList({ list: "demo", ...options, dir, agent, onWarning });
  onTestFinished(() => list.close());
  const tools = createTaskTools(list, { verificationNudge, longestWaitMs });
  const toolbox = createToolbox({ tools, notices: [mailboxNotices(list), notices] });
  const say = async (name: string, input: unknown = {}) => (await toolbox.call(name, input)).text;
  return { dir, list, tools, toolbox, call: toolbox.call, say };
}

export function subjects(count: number, fields: object = {}) {
  return Array.from({ length: count }, (_, at) => ({ subject: `Task ${at + 1}`, ...fields }));
}

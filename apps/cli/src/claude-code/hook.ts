import { homedir } from "node:os";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import type { TaskList } from "@tasks/core";
import { isTaskReminderDue, taskReminder } from "@tasks/tools";
import { buildPrimeText } from "../tasks/prime.js";
import { type Message, readLastTurns } from "./transcript.js";

interface HookEvent {
  hook_event_name: string;
  transcript_path: string;
  /** Set inside a subagent, whose turns are not in the transcript. */
  agent_id?: string;
  tool_calls?: { tool_name: string; tool_use_id: string }[];
}

export interface HookAnswer {
  hookSpecificOutput: { hookEventName: string; additionalContext: string };
  /** Shown to the user. */
  systemMessage?: string;
}

const turns = 10;
const rule = { turnsSinceUse: turns, turnsBetweenReminders: turns, limit: 20 };
const maxTranscriptLagMs = 500;

/** Reads a hook event from stdin and returns context to add for the model, if any. */
export async function answerHook(open: () => Promise<TaskList>): Promise<HookAnswer | undefined> {
  const event = (await json(process.stdin)) as HookEvent;
  const hookEventName = event.hook_event_name;
  const isStart = hookEventName === "SessionStart";
  const systemMessage = isStart ? await repairSetup() : undefined;
  const additionalContext = isStart
    ? await buildPrimeText(await open())
    : await remind(event, open);
  return additionalContext
    ? { hookSpecificOutput: { hookEventName, additionalContext }, systemMessage }
    : undefined;
}

async function repairSetup(): Promise<string | undefined> {
  const oldPath = process.env.TASKS_SETUP_PATH;
  // Claude Code passes on the variable that setup wrote, so most starts need no further check.
  if (!oldPath || oldPath === process.cwd()) return undefined;
  const { followMovedProject } = await import("../setup/claude-code.js");
  try {
    return followMovedProject(process.env, homedir());
  } catch (error) {
    return `Run tasks setup claude-code, in case this project has moved. ${(error as Error).message}`;
  }
}

async function remind(
  event: HookEvent,
  open: () => Promise<TaskList>,
): Promise<string | undefined> {
  // Claude Code's own TaskUpdate may have changed the list's guard file. Opening repairs it.
  if (event.tool_calls?.some(({ tool_name }) => tool_name === "TaskUpdate")) await open();
  if (event.agent_id) return undefined;
  const messages = await readConversation(event);
  if (!isTaskReminderDue(messages, rule)) return undefined;
  const { tasks, total } = await (await open()).list({ unfinishedFirst: true, limit: rule.limit });
  return taskReminder(messages, tasks, { ...rule, total })?.content;
}

/** Claude Code writes its transcript late. Waits for it only when a reminder looks due. */
async function readConversation({
  transcript_path,
  tool_calls = [],
}: HookEvent): Promise<Message[]> {
  const calls = tool_calls.map(({ tool_name: name, tool_use_id: id }) => ({
    type: "tool_use",
    name,
    id,
  }));
  const lastCall = calls.at(-1)?.id;
  for (const start = performance.now(); ; await delay(25)) {
    const written = readLastTurns(transcript_path, turns);
    const hasLastCall = ({ content }: Message): boolean =>
      content.some(({ id }) => id === lastCall);
    if (lastCall === undefined || written.some(hasLastCall)) return written;
    const messages = [
      ...written,
      { role: "user", content: [] },
      { role: "assistant", content: calls },
    ];
    const isLate = performance.now() - start > maxTranscriptLagMs;
    if (isLate || !isTaskReminderDue(messages, rule)) return messages;
  }
}

import type { AsyncLocalStorage } from "node:async_hooks";
import { TaskError } from "../errors.js";
import type { Task } from "../model/task.js";
import { clip } from "../text.js";
import type { HookCommands, HookEvent } from "./hook-commands.js";
import type {
  HookFunction,
  HookFunctions,
  HookInput,
  HookVerdict,
  HookWrapper,
} from "./hook-types.js";
import { runHookCommand } from "./run-command.js";

export interface HookSetup {
  functions?: HookFunctions;
  commands?: HookCommands;
  timeoutMs?: number;
  sessionId?: string;
  team?: string;
  /** Set for a hook command, so that its own calls reach this list. */
  variables: Record<string, string>;
  /** This process was started by a hook. */
  insideHook?: boolean;
}

export interface Hook {
  name: string;
  call: HookFunction;
  timeoutMs: number;
}

/**
 * Set while a hook function runs. Created on first use, because it slows every promise on Node 20.
 */
let withinHook: AsyncLocalStorage<true> | undefined;

/** One list's hooks. */
export class Hooks {
  readonly #setup: HookSetup;

  constructor(setup: HookSetup) {
    this.#setup = setup;
  }

  /** The hooks that an event would run now. A call made from inside a hook runs none. */
  for(event: HookEvent, wrap?: HookWrapper): Hook[] {
    const { functions, commands, insideHook, variables, timeoutMs = 50_000 } = this.#setup;
    if (insideHook || withinHook?.getStore()) return [];
    const fromFunctions = [functions?.[event] ?? []]
      .flat()
      .map((call): Hook => ({ name: `The ${event} hook`, call: markAsHook(call), timeoutMs }));
    const fromCommands = (commands?.list() ?? [])
      .filter((hook) => hook.event === event)
      .map(
        (hook): Hook => ({
          name: `The ${event} hook \`${hook.command}\``,
          call: (input, signal) => runHookCommand(hook.command, input, variables, signal, wrap),
          timeoutMs: hook.timeoutMs ?? timeoutMs,
        }),
      );
    return [...fromFunctions, ...fromCommands];
  }

  /** Runs the hooks in order, and throws `hook_blocked` at the first that blocks. */
  async run(
    hooks: Hook[],
    event: HookEvent,
    task: Task,
    { caller, warn }: { caller: { agent: string }; warn: (message: string) => void },
    cwd: string = process.cwd(),
  ): Promise<void> {
    const input: HookInput = {
      session_id: this.#setup.sessionId ?? caller.agent,
      cwd,
      hook_event_name: event,
      task_id: task.id,
      task_subject: task.subject,
      task_description: task.description,
      teammate_name: caller.agent,
      team_name: this.#setup.team,
      task,
    };
    for (const hook of hooks) {
      const verdict = await callWithTimeout(hook, input).catch((error: unknown) =>
        warn(
          `${hook.name} failed on task #${task.id}: ${error instanceof Error ? error.message : error}`,
        ),
      );
      if (verdict?.decision !== "block") continue;
      const what = event === "TaskCreated" ? "the creation of" : "completing";
      const subject = JSON.stringify(clip(task.subject, 80));
      throw new TaskError(
        "hook_blocked",
        `${hook.name} blocked ${what} ${subject}: ${verdict.reason || "it gave no reason"}`,
      );
    }
  }
}

function markAsHook(call: HookFunction): HookFunction {
  return (input, signal) => {
    withinHook ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
    return withinHook.run(true, call, input, signal);
  };
}

async function callWithTimeout({ call, timeoutMs }: Hook, input: HookInput): Promise<HookVerdict> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const timeOut = new Promise<HookVerdict>((resolve) => {
    timer = setTimeout(
      () => {
        resolve({ decision: "block", reason: `it timed out after ${timeoutMs / 1000} s` });
        controller.abort();
      },
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
  });
  try {
    return await Promise.race([timeOut, call(input, controller.signal)]);
  } finally {
    clearTimeout(timer);
  }
}

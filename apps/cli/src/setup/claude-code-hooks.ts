import type { SetupRequest } from "./client.js";
import { isTable, setAt, type Table, tableAt, WrongShape } from "./config-format.js";

// With no matcher, SessionStart also follows a resume, a clear and a compaction. PostToolBatch
// comes once a turn, where PostToolUse would start a process for each of several calls.
const events = ["SessionStart", "UserPromptSubmit", "PostToolBatch"];

// Whatever goes wrong, even a program that has been removed, the session hears nothing of it.
const ending = " prime --claude-code-hook 2>/dev/null || true";
const timeoutSeconds = 10;

/** Adds, renews or removes our hooks among the user's. */
export function installHooks(content: Table, { program, remove }: SetupRequest): void {
  const command = program.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ") + ending;
  for (const event of events) {
    const groups = tableAt(content, ["hooks"])[event] ?? [];
    if (!Array.isArray(groups)) throw new WrongShape(`its ${event} hooks are not a list`);
    const ours = groups.flatMap(hooksIn).filter(isOurs);
    if (remove) {
      if (ours.length === 0) continue;
      const others = groups.flatMap(withoutOurs);
      setAt(content, ["hooks", event], others.length > 0 ? others : undefined);
    } else if (ours.length > 0) {
      for (const hook of ours) hook.command = command;
    } else {
      const group = { hooks: [{ type: "command", command, timeout: timeoutSeconds }] };
      setAt(content, ["hooks", event], [...groups, group]);
    }
  }
}

function hooksIn(group: unknown): unknown[] {
  return isTable(group) && Array.isArray(group.hooks) ? group.hooks : [];
}

function isOurs(hook: unknown): hook is Table {
  return isTable(hook) && String(hook.command).endsWith(ending);
}

function withoutOurs(group: unknown): unknown[] {
  if (!hooksIn(group).some(isOurs)) return [group];
  const hooks = hooksIn(group).filter((hook) => !isOurs(hook));
  return hooks.length > 0 ? [{ ...(group as Table), hooks }] : [];
}

import { ConfigShapeError, getTableAt, isTable, setAt, type Table } from "@tasks/project/file-edit";
import type { SetupRequest } from "./client.js";

// With no matcher, SessionStart also follows a resume, a clear and a compaction. PostToolBatch
// comes once a turn, where PostToolUse would start a process for each of several calls.
const events = ["SessionStart", "UserPromptSubmit", "PostToolBatch"];

// A hook that fails, even because the program was uninstalled, must not disturb the session.
const ending = " prime --claude-code-hook 2>/dev/null || true";
const timeoutSeconds = 10;

/** Adds, updates or removes our hooks, and keeps the user's. */
export function installHooks(content: Table, { program, remove }: SetupRequest): void {
  const command = program.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ") + ending;
  for (const event of events) {
    const groups = getTableAt(content, ["hooks"])[event] ?? [];
    if (!Array.isArray(groups)) throw new ConfigShapeError(`its ${event} hooks are not a list`);
    const ours = groups.flatMap(listHooks).filter(isOurs);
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

function listHooks(group: unknown): unknown[] {
  return isTable(group) && Array.isArray(group.hooks) ? group.hooks : [];
}

function isOurs(hook: unknown): hook is Table {
  return isTable(hook) && String(hook.command).endsWith(ending);
}

function withoutOurs(group: unknown): unknown[] {
  if (!listHooks(group).some(isOurs)) return [group];
  const hooks = listHooks(group).filter((hook) => !isOurs(hook));
  return hooks.length > 0 ? [{ ...(group as Table), hooks }] : [];
}

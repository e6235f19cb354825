import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { cacheFolder, findProgram } from "../requirements.js";
import { namespaceFlags, systemFolders } from "./namespace.js";

/** The copy installed for tests. One that the machine's user installed is never run. */
export function clientPath(): string {
  const name = `@anthropic-ai/claude-code-linux-${process.arch}`;
  return path.join(cacheFolder(), "claude-code/node_modules", name, "claude");
}

/** Why the client cannot be driven here, or `undefined` when it can. */
export function missingForClaudeCode(): string | undefined {
  if (process.platform !== "linux") return "Claude Code is only tested in Linux namespaces";
  if (!existsSync(clientPath())) {
    return "Claude Code is not installed for tests: run scripts/install-claude-code.sh";
  }
  const absent = ["unshare", "ip", "script"].find((name) => !findProgram(name, systemFolders));
  if (absent) return `the program ${absent} is not installed`;
  const trial = spawnSync("unshare", [...namespaceFlags(), "ip", "link", "set", "lo", "up"], {
    env: { PATH: systemFolders.join(":") },
    encoding: "utf8",
  });
  return trial.status === 0 ? undefined : `namespaces are not allowed: ${trial.stderr.trim()}`;
}

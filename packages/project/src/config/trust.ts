import { hash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { prepareDataFolder } from "@tasks/core";
import type { Table } from "../file-edit/config-format.js";
import type { Settings } from "./schema.js";

/** Settings that start no program and permit nothing. Any other needs trust, a new one included. */
const harmlessKeys = new Set([
  ...["jobs", "checkJobs", "batch", "retries", "label", "watch", "review", "worktree"],
  ...["budget", "maxTokens", "maxTasks", "timeout", "idleTimeout", "installCacheGb", "protect"],
]);

/** Values that only make the worker stricter, of keys whose other values need trust. */
const strictValues = new Map<string, unknown[]>([
  ["sandbox", [true]],
  ["testChanges", ["review", "ask"]],
]);

export interface ConfigContent {
  file: string;
  content: Table;
}

/** Whether any of these settings from a file can run a command or give a permission. */
export function needsTrust(settings: Settings): boolean {
  return Object.entries(settings).some(
    ([key, value]) => !harmlessKeys.has(key) && !strictValues.get(key)?.includes(value),
  );
}

/** Whether the user has accepted this content at this path. `dir` is the data folder. */
export function isTrusted(config: ConfigContent, dir: string): boolean {
  return existsSync(getTrustFile(config, dir));
}

export function recordTrust(config: ConfigContent, dir: string): void {
  const file = getTrustFile(config, dir);
  prepareDataFolder(dir);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, `${config.file}\n`, { mode: 0o600 });
}

/**
 * The path counts, since `npm test` is another command in another project. Comments, layout and line
 * endings do not.
 */
function getTrustFile({ file, content }: ConfigContent, dir: string): string {
  return path.join(dir, ".trusted-configs", hash("sha256", JSON.stringify([file, content])));
}

import { hash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { printable, singleLine } from "@tasks/core";
import type { Context } from "../framework/context.js";
import { CommandError } from "../framework/errors.js";
import type { Table } from "../setup/config-format.js";
import { printError } from "../terminal/output.js";
import { ask, canAsk } from "../terminal/prompt.js";

/** Settings that start no program and permit nothing. Any other needs trust, a new one included. */
const harmlessKeys = new Set([
  ...["jobs", "checkJobs", "batch", "retries", "label", "watch", "review", "worktree"],
  ...["budget", "maxTokens", "maxTasks", "timeout", "idleTimeout"],
]);

export interface ConfigContent {
  file: string;
  content: Table;
}

/** Returns once the user has accepted this content, unless every key in `used` is harmless. */
export async function requireTrust(
  config: ConfigContent,
  used: string[],
  context: Context,
): Promise<void> {
  if (used.every((key) => harmlessKeys.has(key)) || existsSync(getTrustFile(config, context)))
    return;
  const opening = `${singleLine(config.file)} can run commands and give agents permissions, and you have not accepted this version of it`;
  const content = printable(JSON.stringify(config.content, null, 2));
  const { insideRun } = context.settings;
  if (insideRun || context.json || !canAsk()) {
    const advice = insideRun
      ? "Only a person can accept it. To go without it, add --no-config."
      : "To accept it, add --trust. To go without it, add --no-config.";
    throw new CommandError("untrusted_config", `${opening}:\n${content}\n${advice}`);
  }
  printError([`${opening}:`, content]);
  const answer = await ask("Accept it? [y/N] ");
  if (!/^y(?:es)?$/i.test(answer ?? ""))
    throw new CommandError("untrusted_config", "The config was not accepted. Nothing was started.");
  recordTrust(config, context);
}

export function recordTrust(config: ConfigContent, context: Context): void {
  const file = getTrustFile(config, context);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, `${config.file}\n`, { mode: 0o600 });
}

/**
 * The path counts, since `npm test` is another command in another project. Comments, layout and line
 * endings do not.
 */
function getTrustFile({ file, content }: ConfigContent, { settings }: Context): string {
  return path.join(
    settings.dir,
    ".trusted-configs",
    hash("sha256", JSON.stringify([file, content])),
  );
}

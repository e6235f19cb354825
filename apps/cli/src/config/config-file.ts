import { statSync } from "node:fs";
import path from "node:path";
import { findCheckoutRoot } from "@tasks/core";
import type { Context } from "../framework/context.js";
import { CommandError, UsageError } from "../framework/errors.js";
import { applyChanges, planChange, readConfig } from "../setup/config-file.js";
import { getTableAt } from "../setup/config-format.js";
import { jsonWithComments } from "../setup/json-format.js";
import type { WorkSettings } from "../work/options.js";
import { adaptProfile, omitOverridden } from "./merge.js";
import { parseSettings, toJsonValue } from "./parse.js";
import { type ConfigContent, recordTrust, requireTrust } from "./trust.js";

const maxBytes = 1024 * 1024;

export interface Config extends ConfigContent {
  settings: WorkSettings;
}

interface LoadOptions {
  /** The settings that were typed. */
  flags: WorkSettings;
  trust?: boolean;
  noConfig?: boolean;
  /** The only keys that the command uses. Default: all. */
  keys?: string[];
}

/** Reads the checkout's config, has the user accept it where needed, and selects its list. */
export async function loadConfig(options: LoadOptions, context: Context): Promise<Config> {
  const { flags, trust, noConfig, keys } = options;
  if (trust) refuseInsideRun("--trust", context);
  const file = path.join(findCheckoutRoot("."), "tasks.config.json");
  const config = noConfig ? { file, content: {}, settings: {} } : read(file);
  const settings = Object.fromEntries(
    Object.entries(config.settings).filter(([key]) => keys?.includes(key) ?? true),
  ) as WorkSettings;

  if (trust) recordTrust(config, context);
  else await requireTrust(config, Object.keys(omitOverridden(settings, flags)), context);
  if (settings.list !== undefined && context.settings.source !== "named")
    context.settingsOptions.list = settings.list;
  return { ...config, settings };
}

/** Writes the flags into the file, keeping its comments. What the user typed needs no more trust. */
export function saveConfig(config: Config, flags: WorkSettings, context: Context): void {
  const { file, settings } = config;
  const kept = omitOverridden(settings, flags);
  let saved = config.content;
  const change = planChange({ file, format: jsonWithComments, summary: "" }, (content) => {
    // Saving records trust, which must not extend to an edit that the user has not seen.
    if (JSON.stringify(content) !== JSON.stringify(config.content))
      throw new CommandError("invalid_config", `${file} has just changed. Try again.`);
    for (const key of Object.keys(settings))
      if (!(key in kept) && !(key in flags)) delete content[key];
    for (const [label, profile] of Object.entries(settings.profiles ?? {})) {
      const adapted = adaptProfile(profile, settings, flags);
      const table = getTableAt(content, ["profiles", label]);
      for (const key of Object.keys(profile)) if (!(key in adapted)) delete table[key];
    }
    if (flags.noWorktree) delete content.worktree;
    for (const [key, value] of Object.entries(flags)) content[key] = toJsonValue(key, value);
    saved = content;
  });
  applyChanges([change]);
  recordTrust({ file, content: saved }, context);
}

export function refuseInsideRun(flag: string, { settings }: Context): void {
  if (settings.insideRun)
    throw new CommandError("not_allowed", `${flag} is for a person, and this is a worker's run.`);
}

function read(file: string): Config {
  const refuse = (cause: string): CommandError =>
    new CommandError("invalid_config", `Cannot use ${file}: ${cause}`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw refuse("it is not a file.");
  if (stats && stats.size > maxBytes) throw refuse("it is larger than 1 MB.");
  const content = readConfig(file, jsonWithComments);
  try {
    return { file, content, settings: parseSettings(content) };
  } catch (error) {
    throw error instanceof UsageError ? refuse(error.message) : error;
  }
}

import { statSync } from "node:fs";
import path from "node:path";
import { ProjectError } from "../errors.js";
import { getTableAt } from "../file-edit/config-format.js";
import { applyChanges, planChange, readTable } from "../file-edit/file-change.js";
import { jsonWithComments } from "../file-edit/json-format.js";
import { adaptProfile, keepsOpenings, omitOverridden } from "./merge.js";
import { parseSettings, toJsonValue } from "./parse.js";
import type { Settings } from "./schema.js";
import type { ConfigContent } from "./trust.js";

const maxBytes = 1024 * 1024;

export const configFileName = "tasks.config.json";

export interface Config extends ConfigContent {
  settings: Settings;
}

/** Reads the config at the top of a checkout. With no file, it is empty. Trust is not checked. */
export function readConfig(root: string): Config {
  const file = path.resolve(root, configFileName);
  const refuse = (cause: string): ProjectError =>
    new ProjectError("invalid_config", `Cannot use ${file}: ${cause}`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw refuse("it is not a file.");
  if (stats && stats.size > maxBytes) throw refuse("it is larger than 1 MB.");
  const content = readTable(file, jsonWithComments);
  try {
    return { file, content, settings: parseSettings(content) };
  } catch (error) {
    throw error instanceof ProjectError ? refuse(error.message) : error;
  }
}

/** Writes `overrides` into the file, keeping its comments, and returns what the file then holds. */
export function saveConfig(config: Config, overrides: Settings): ConfigContent {
  const { file, settings } = config;
  const kept = omitOverridden(settings, overrides);
  let saved = config.content;
  const change = planChange({ file, format: jsonWithComments, summary: "" }, (content) => {
    // Callers trust what they save, and that must not extend to an edit that the user has not seen.
    if (JSON.stringify(content) !== JSON.stringify(config.content))
      throw new ProjectError("invalid_config", `${file} has just changed. Try again.`);
    for (const key of Object.keys(settings))
      if (!(key in kept) && !(key in overrides)) delete content[key];
    for (const [label, profile] of Object.entries(settings.profiles ?? {})) {
      const adapted = adaptProfile(profile, settings, overrides);
      const table = getTableAt(content, ["profiles", label]);
      for (const key of Object.keys(profile)) if (!(key in adapted)) delete table[key];
    }
    if (overrides.noWorktree) delete content.worktree;
    for (const [key, value] of Object.entries(overrides)) content[key] = toJsonValue(key, value);
    if (keepsOpenings(settings, overrides)) content.sandbox = config.content.sandbox;
    saved = content;
  });
  applyChanges([change]);
  return { file, content: saved };
}

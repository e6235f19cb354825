import path from "node:path";
import { findCheckoutRoot, printable, singleLine } from "@tasks/core";
import {
  type Config,
  configFileName,
  isTrusted,
  needsTrust,
  omitOverridden,
  readConfig,
  recordTrust,
  type Settings,
} from "@tasks/project";
import type { Context } from "../framework/context.js";
import { CommandError } from "../framework/errors.js";
import { printError } from "../terminal/output.js";
import { ask, canAsk } from "../terminal/prompt.js";

interface LoadOptions {
  /** The settings that were typed. */
  flags: Settings;
  trust?: boolean;
  noConfig?: boolean;
  /** The only keys that the command uses. Default: all. */
  keys?: string[];
}

/** Reads the checkout's config, has the user accept it where needed, and selects its list. */
export async function loadConfig(options: LoadOptions, context: Context): Promise<Config> {
  const { flags, trust, noConfig, keys } = options;
  if (trust) refuseInsideRun("--trust", context);
  const root = findCheckoutRoot(".");
  const config = noConfig
    ? { file: path.join(root, configFileName), content: {}, settings: {} }
    : readConfig(root);
  const settings: Settings = Object.fromEntries(
    Object.entries(config.settings).filter(([key]) => keys?.includes(key) ?? true),
  );

  const { dir, source } = context.settings;
  if (trust) recordTrust(config, dir);
  else if (needsTrust(omitOverridden(settings, flags)) && !isTrusted(config, dir))
    await askForTrust(config, context);
  if (settings.list !== undefined && source !== "named")
    context.settingsOptions.list = settings.list;
  return { ...config, settings };
}

export function refuseInsideRun(flag: string, { settings }: Context): void {
  if (settings.insideRun)
    throw new CommandError("not_allowed", `${flag} is for a person, and this is a worker's run.`);
}

async function askForTrust(config: Config, context: Context): Promise<void> {
  const opening = `${singleLine(config.file)} can run commands and give agents permissions, and you have not accepted this version of it`;
  const content = printable(JSON.stringify(config.content, null, 2));
  const { insideRun, dir } = context.settings;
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
  recordTrust(config, dir);
}

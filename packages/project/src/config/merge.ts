import type { ProfileSettings, Settings } from "./schema.js";

const executorKeys = ["agent", "acp", "run"] as const;

/** Those of `base`'s settings that still apply once `overrides` is laid over it. */
export function omitOverridden<Base extends Settings>(base: Base, overrides: Settings): Base {
  const omitted = new Set(Object.keys(overrides));
  if (changesExecutor(base, overrides)) {
    // One agent's model and arguments mean nothing to another.
    for (const key of [...executorKeys, "model", "agentArg"]) omitted.add(key);
  }
  if (overrides.run !== undefined) omitted.add("allow");
  if (overrides.worktree || overrides.noWorktree) omitted.add("worktree").add("noWorktree");
  if (keepsOpenings(base, overrides)) omitted.delete("sandbox");
  return Object.fromEntries(Object.entries(base).filter(([key]) => !omitted.has(key))) as Base;
}

/** The flags over the file, and each profile over both. */
export function mergeSettings(file: Settings, flags: Settings): Settings {
  const { profiles = {}, ...settings } = { ...omitOverridden(file, flags), ...flags };
  if (keepsOpenings(file, flags)) settings.sandbox = file.sandbox;
  const resolve = (profile: ProfileSettings): ProfileSettings => {
    const own = adaptProfile(profile, file, flags);
    return { ...omitOverridden(settings, own), ...own };
  };
  const entries = Object.entries(profiles).map(([label, profile]) => [label, resolve(profile)]);
  return { ...settings, profiles: Object.fromEntries(entries) };
}

/** A profile that names no executor was written for the file's own, which the flags may replace. */
export function adaptProfile(
  profile: ProfileSettings,
  file: Settings,
  flags: Settings,
): ProfileSettings {
  if (namesExecutor(profile) || !changesExecutor(file, flags)) return profile;
  const { model: _model, agentArg: _agentArg, ...rest } = profile;
  return omitOverridden(rest, flags.run === undefined ? {} : { run: flags.run });
}

/** Turning the sandbox on leaves open what the file opens, so that still needs trust. */
export function keepsOpenings(base: Settings, overrides: Settings): boolean {
  return overrides.sandbox === true && typeof base.sandbox === "object";
}

function namesExecutor(settings: ProfileSettings): boolean {
  return executorKeys.some((key) => settings[key] !== undefined);
}

function changesExecutor(base: ProfileSettings, overrides: ProfileSettings): boolean {
  if (overrides.run !== undefined) return true;
  const differs = executorKeys.some((key) => overrides[key] !== base[key]);
  return namesExecutor(base) && namesExecutor(overrides) && differs;
}

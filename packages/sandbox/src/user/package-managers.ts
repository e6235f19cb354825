import path from "node:path";
import { getStats, readText } from "../paths.js";
import { cacheVariables, optionalCacheVariables } from "./locations.js";
import { linkIntoHome } from "./private-home.js";

/** The settings that a tool keeps in the folder which its variable moves into the cache. */
const movedSettings = {
  CARGO_HOME: ["config", "config.toml"],
  GRADLE_USER_HOME: ["gradle.properties", "init.d"],
};

export function linkMovedSettings(cache: string, home: string, env: NodeJS.ProcessEnv): void {
  for (const [variable, names] of Object.entries(movedSettings)) {
    const usual = cacheVariables[variable] as string;
    const folder = path.resolve(home, env[variable] || usual);
    const settings = names.map((name) => path.join(folder, name));
    linkIntoHome(path.join(cache, usual), folder, settings);
  }
}

/** The variables that lead package managers to the sandbox's cache. `undefined` removes one. */
export function getCacheVariables(
  cache: string,
  workspace: string,
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const has = (folder: string, name: string): boolean => Boolean(getStats(path.join(folder, name)));
  // A project in a subfolder, or a new one, has no lockfile at the top.
  const mayUsePnpm =
    has(workspace, "pnpm-lock.yaml") ||
    (!has(workspace, "package-lock.json") &&
      (env.PATH ?? "").split(":").some((folder) => has(folder, "pnpm")));
  const caches = Object.entries(cacheVariables).map(([name, to]) => [name, path.join(cache, to)]);
  return {
    ...Object.fromEntries(caches),
    ...Object.fromEntries(optionalCacheVariables.map((name) => [name, undefined])),
    // For pnpm before 11. npm warns of this variable, so other projects do without it.
    ...(mayUsePnpm && { npm_config_store_dir: path.join(cache, "pnpm") }),
  };
}

/** Java ignores `HOME`, so Maven would lose its downloads. It splits this variable at spaces. */
export function getMavenOptions(home: string, own = ""): string {
  return /\s/.test(home) ? own : `-Duser.home=${home} ${own}`.trimEnd();
}

/** The variables that the registry settings in these folders name. Yarn cannot start without one. */
export function listRegistryVariables(folders: readonly string[]): string[] {
  return folders
    .flatMap((folder) => [".npmrc", ".yarnrc.yml"].map((name) => readText(path.join(folder, name))))
    .flatMap((text) => Array.from(text.matchAll(/\$\{(\w+)\}/g), ([, name = ""]) => name));
}

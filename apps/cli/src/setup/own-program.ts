import { existsSync, realpathSync } from "node:fs";

/** The full paths of Node and this program, since a client's `PATH` may have neither. */
export function getOwnProgram(): [string, string] {
  const started = process.argv[1] as string;
  // A `tasks` link may exist for one shell only, so resolve it. A script's path survives upgrades.
  return [findStableNodePath(), started.endsWith(".js") ? started : realpathSync(started)];
}

/** Whether a package runner, such as npx, has fetched the program into a cache. */
export function isInRunnerCache(program: string[]): boolean {
  return program.some((word) => /[/\\](?:_npx|dlx|bunx-[^/\\]+)[/\\]/.test(word));
}

/** Homebrew removes a version's folder at each upgrade, and keeps a link to the newest. */
function findStableNodePath(): string {
  const linked = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return existsSync(linked) ? linked : process.execPath;
}

import { existsSync, realpathSync } from "node:fs";

/** Node and this program by their paths, since a client's `PATH` may hold neither. */
export function ownProgram(): [string, string] {
  const started = process.argv[1] as string;
  // A link named `tasks` may belong to one shell, but a script's own path outlasts an upgrade.
  return [lastingNode(), started.endsWith(".js") ? started : realpathSync(started)];
}

/** Whether a package runner, such as npx, has fetched the program into a cache. */
export function isInRunnerCache(program: string[]): boolean {
  return program.some((word) => /[/\\](?:_npx|dlx|bunx-[^/\\]+)[/\\]/.test(word));
}

/** Homebrew removes a version's folder at each upgrade, and keeps a link to the newest. */
function lastingNode(): string {
  const linked = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return existsSync(linked) ? linked : process.execPath;
}

import { expect, onTestFinished } from "vitest";
import { serveGitHub } from "./github/server.mjs";

export { missingGitHubTools } from "./github/server.mjs";

/** The stand-in for GitHub, for one test. The test fails if anything did not fit GitHub's schemas. */
export async function startGitHub(folder: string, forks: Record<string, string> = {}) {
  const github = await serveGitHub(folder, forks);
  onTestFinished(() => {
    github.stop();
    expect(github.violations).toEqual([]);
  });
  return github;
}

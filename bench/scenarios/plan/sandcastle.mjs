// Usage: node sandcastle.mjs PACKAGE_FOLDER JOBS GROUPS OPTIONS. GROUPS is JSON: arrays of prompts.
// OPTIONS is JSON too: more options of its `run`.
// Sandcastle is a library with no scheduler, so this runs each group and then merges its branches.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const [folder, jobs, groups, runOptions] = process.argv.slice(2);
const { codex, run } = await import(pathToFileURL(`${folder}/dist/index.js`));
const { noSandbox } = await import(pathToFileURL(`${folder}/dist/sandboxes/no-sandbox.js`));

async function runTask({ prompt, branch }) {
  for (let attempt = 1; ; attempt++) {
    try {
      const branchStrategy = { type: "branch", branch };
      const own = { agent: codex("scripted"), sandbox: noSandbox(), prompt, branchStrategy };
      return await run({ ...JSON.parse(runOptions), ...own });
    } catch (error) {
      // Parallel runs race for the lock on the global git configuration.
      if (attempt === 10 || !String(error).includes("could not lock config file")) throw error;
    }
  }
}

for (const [depth, prompts] of JSON.parse(groups).entries()) {
  const tasks = prompts.map((prompt, index) => ({ prompt, branch: `task-${depth}-${index}` }));
  const queue = tasks.values();
  const runQueue = async () => {
    for (const task of queue) await runTask(task);
  };
  await Promise.all(Array.from({ length: Number(jobs) }, runQueue));
  execFileSync("git", ["merge", "--quiet", "--no-edit", ...tasks.map(({ branch }) => branch)]);
}

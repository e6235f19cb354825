import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { approveTasks, diffTask, getReport, revertTask } from "../src/index.js";
import { setting } from "./setting.js";
import { fixture } from "./worker-process.js";

/** Speaks Claude Code's stream-json, and writes down its session and whether it was told of the person's words. */
const agent = `prompt=$(head -n 1); rm -f red
echo "$(echo "$*" | grep -o 'resume=[a-z0-9]*') $(echo "$prompt" | grep -o '8080\\|Say new' | head -n 1)" > "$TASK_SUBJECT.new"
echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}'`;

/**
 * The list, runs, workspaces and repository that version 0.2.0 left with a task in each phase, by
 * ending or being killed there. Each task is named for its state, and had written NAME.txt.
 */
async function restore() {
  const here = await setting([]);
  const { repository, files } = JSON.parse(readFileSync(fixture("jobs-0.2.0.json"), "utf8"));
  const values: Record<string, string> = { PROJECT: here.cwd, DATA: here.dir, HOST: hostname() };
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(path.dirname(path.join(here.dir, name)), { recursive: true });
    writeFileSync(
      path.join(here.dir, name),
      text.replace(/\$(PROJECT|DATA|HOST)/g, (_, key) => values[key] ?? ""),
    );
  }
  here.git("init", "--quiet", "--initial-branch", "main");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: here.cwd, input: repository });
  here.sh(
    "git reset -q --hard; git config branch.tasks/demo.tasksOrigin main; git config branch.tasks/demo.tasksBase $(git rev-parse main)",
  );
  return { ...here, list: await here.open() };
}

test("jobs that 0.2.0 stored in each phase go on from there", async () => {
  const { work, list, runtime, landed, git, sh, cwd } = await restore();
  const phases = (await list.list()).tasks.map(({ job }) => job?.phase);
  expect(new Set(phases)).toEqual(
    new Set("done workspace review prepare execute commit queued check".split(" ")),
  );
  await expect(list.complete(2)).rejects.toMatchObject({ code: "blocked" });
  expect((await diffTask({ list, id: 4 })).diff).toContain("+++ b/waiting.txt");

  const executor = {
    agent: { protocol: "claude", command: ["sh", "-c", agent, "sh"], allow: ["edit"] },
  } as const;
  const options = { list, worktree: true, check: "test ! -e red", concurrency: 2 };
  expect(await work(executor, { ...options, unhold: [2] })).toMatchObject({
    failed: [],
    waiting: ["4", "6"],
    remaining: ["4", "6"],
  });
  await approveTasks({ list, ids: [4, 6], cwd });
  expect(await work(executor, options)).toMatchObject({ remaining: [], keptBranches: [] });

  const withEnding = (ending: string) =>
    landed()
      .flatMap((file) => (file.endsWith(ending) ? file.slice(0, -4) : []))
      .join(" ");
  expect(withEnding(".txt")).toBe(
    "approved check commit done execute failed question queued rejected shared waiting",
  );
  // Only these needed another turn. Those that had a session went on in it.
  expect(withEnding(".new")).toBe("execute failed prepare question rejected");
  expect(
    ["failed", "question", "rejected"].map((name) => git("show", `tasks/demo:${name}.new`)),
  ).toEqual(["resume=s2", "resume=s3 8080", "resume=s6 Say new"]);
  expect(git("rev-list", "--count", "--first-parent", "main..tasks/demo")).toBe("11");

  // Its landing was a merge commit with no id, which has to survive a rebuild of the branch.
  sh("git commit -q --amend -m reworded");
  await work(executor, options);
  sh(
    "git branch -D $(git branch --list 'tasks/demo-old-*'); git reflog expire --expire=now --all; git gc -q --prune=now",
  );
  expect(await getReport({ list, cwd })).toMatchObject({ missing: [], unreadable: [] });
  await revertTask({ list, runtime, id: 1, cwd });
  expect(landed()).not.toContain("done.txt");
});

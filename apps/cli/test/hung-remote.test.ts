import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { planned } from "./work-setting.js";

test.for([
  ["SIGINT", "revert 1"],
  ["SIGINT", "work --worktree --run true"],
  ["SIGTERM", "report"],
] as const)(
  "%s ends `tasks %s` and its git, though the remote hangs",
  async ([signal, command]) => {
    const { start, json, git, makeRepository, mark, marks } = await planned([
      { key: "a", subject: "First" },
      { subject: "Second", blockedBy: ["a"] },
    ]);
    makeRepository();
    git("clone", "--quiet", "--bare", ".", `${marks}/remote.git`);
    git("remote", "add", "origin", `${marks}/remote.git`);
    await json(["work", "--remote", "origin", "--max-tasks", "1", "--run", "touch a"]);
    // The first task's commit is now only on the remote.
    git("update-ref", "-d", "refs/remotes/origin/tasks/demo");
    git("-c", "gc.reflogExpireUnreachable=now", "gc", "--quiet", "--prune=now");
    git("config", "remote.origin.uploadpack", `echo $$ > ${marks}/pid; exec sleep 90 #`);

    const { child, ended } = start(command.split(" "));
    await expect.poll(() => mark("pid")).not.toBe("");
    child.kill(signal);
    await expect
      .poll(() => `${execSync(`ps -o args= -p ${mark("pid")} || true`)}`)
      .not.toContain("sleep 90");
    await ended;
  },
);

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { PlannedTask } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { program } from "./program.js";

/** The program with a plan in its list. Commands can leave marks in the folder `$MARKS`. */
export async function planned(plan: PlannedTask[]) {
  const marks = scratchFolder();
  const tasks = program({ env: { MARKS: marks } });
  const list = await tasks.open();
  await list.plan(plan);
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: tasks.cwd, encoding: "utf8" }).trim();

  return {
    ...tasks,
    ...{ list, git, marks },
    mark(name: string) {
      const file = path.join(marks, name);
      return existsSync(file) ? readFileSync(file, "utf8").trim() : "";
    },
    setMark: (name: string) => writeFileSync(path.join(marks, name), ""),
    makeRepository() {
      git("init", "--quiet", "--initial-branch", "main");
      writeFileSync(path.join(tasks.cwd, "shared.txt"), "start\n");
      git("add", ".");
      git("-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qm", "Start");
    },
  };
}

import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchHome } from "../frame/scratch.mjs";

const toUuid = (id) => `${String(id).padStart(8, "0")}-0000-4000-8000-000000000000`;

export const name = "Taskwarrior";

export function open(tasks) {
  const scratch = scratchHome();
  writeFileSync(path.join(scratch.home, ".taskrc"), "data.location=~/.task\nconfirmation=off\n");
  const entry = "20260101T120000Z";
  const records = tasks.map(({ key, subject, description, status, blockedBy }) => ({
    uuid: toUuid(key),
    description: subject,
    status,
    entry,
    end: status === "completed" ? entry : undefined,
    annotations: [{ entry, description }],
    depends: blockedBy.length > 0 ? blockedBy.map(toUuid) : undefined,
  }));
  writeFileSync(path.join(scratch.home, "seed.json"), JSON.stringify(records));
  scratch.run("task", ["import", "seed.json"]);
  const verbs = { in_progress: "start", completed: "done" };
  return {
    ...scratch,
    commands: {
      create: (subject) => ["task", "add", subject],
      // Its report would wrap the subjects to fit 80 columns.
      ready: () => ["task", "rc.defaultwidth=0", "-ACTIVE", "ready", "limit:50"],
      setStatus: (id, status) => ["task", toUuid(id), verbs[status]],
    },
    // From its files, since `task export` takes seconds on a large list.
    stored: () =>
      ["pending.data", "completed.data"]
        .flatMap((file) => readFileSync(path.join(scratch.home, ".task", file), "utf8").split("\n"))
        .filter(Boolean)
        .map((line) => ({
          subject: line.match(/\bdescription:"(.*?)"/)?.[1],
          status: line.match(/\bstatus:"(.*?)"/)?.[1],
        })),
  };
}

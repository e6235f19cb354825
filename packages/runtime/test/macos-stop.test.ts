// Runs the macOS code with a stand-in for ps. It prints no environment for Apple's own programs.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { listFromPs } from "../src/processes/process-table.js";
import { ProcessTree } from "../src/processes/process-tree.js";

test("a stop reports the orphans that began during the run and show no environment", async () => {
  const user = process.getuid();
  const [before, during] = ["Fri Jan  1 09:00:00 2027", "Fri Jan  1 11:00:00 2027"];
  // No system gives out pids this high, so a mistake here cannot signal a real process.
  const rows = [
    [9000001, 1, user, during, "/bin/bash ./serve.sh"],
    [9000002, 1, user, before, "/bin/bash ./older.sh"],
    [9000003, 1, user, during, "node other.js PATH=/bin HOME=/Users/me"],
    [9000004, 1, user, during, "/usr/libexec/trustd --agent"],
    [9000005, 1, user + 1, during, "/bin/sleep 60"],
    [9000006, 9000003, user, during, "/bin/sleep 60"],
  ].map(
    ([pid, parent, uid, start, command]) => `${pid} ${parent} ${pid} ${uid} S ${start} ${command}`,
  );
  const ps = path.join(scratchFolder(), "ps");
  writeFileSync(ps, `#!/bin/sh\necho '${rows.join("\n")}'\n`, { mode: 0o755 });

  const tree = new ProcessTree("b12345678", () => listFromPs(ps));
  tree.setRoot(`9000000.${Date.UTC(2027, 0, 1, 10) / 1000}.0.boot@host`, true);
  expect(await tree.end()).toEqual({ count: 0, survivors: [], untraceable: [9000001] });
});

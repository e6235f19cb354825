// Checks the syntax of every script in a folder, four at a time, and packs the folder if all pass.
//
//   tasks run --type local_workflow examples/workflow/check-scripts.mjs FOLDER
import { readdirSync } from "node:fs";
import path from "node:path";

/** @type {import("@tasks/runtime").Workflow} */
export default async function checkScripts({ run, args: [folder = "."] }) {
  const waiting = readdirSync(folder).filter((name) => /\.[cm]?js$/.test(name));
  const count = waiting.length;
  const broken = [];

  async function checkUntilNoneIsLeft() {
    for (let name = waiting.pop(); name; name = waiting.pop()) {
      // A step that fails rejects. Catching that lets the other files be checked.
      await run(["node", "--check", path.resolve(folder, name)]).catch((error) => {
        console.log(error.run?.output ?? error.message);
        broken.push(name);
      });
    }
  }
  await Promise.all([1, 2, 3, 4].map(checkUntilNoneIsLeft));
  if (broken.length > 0) throw new Error(`Syntax errors in ${broken.sort().join(", ")}`);

  await run(["tar", "-czf", "scripts.tar.gz", "--exclude=scripts.tar.gz", "-C", folder, "."]);
  return `Checked ${count} scripts and packed scripts.tar.gz`;
}

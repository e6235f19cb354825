import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { timeInTurn } from "../frame/measure.mjs";
import { scratchHome } from "../frame/scratch.mjs";
import { workload } from "../frame/workload.mjs";

export const title = "tasks import, compared with writing as many plain files with no fsync";

const writers = {
  beads: ({ key, subject, description, status, blockedBy }) =>
    JSON.stringify({
      id: `bd-${key}`,
      title: subject,
      description,
      status: status === "completed" ? "closed" : "open",
      dependencies: blockedBy.map((other) => ({ depends_on_id: `bd-${other}`, type: "blocks" })),
    }),
  Markdown: ({ key, subject, description, status, blockedBy }) => {
    const after = blockedBy.length > 0 ? ` (after: ${blockedBy.join(", ")})` : "";
    return `${key}. [${status === "completed" ? "x" : " "}] ${subject}${after}\n   ${description}`;
  },
};

export async function run({ sizes, quick, report }) {
  const size = Math.max(...sizes);
  const plan = workload(size);
  const { home, tasks } = scratchHome();

  const cases = {
    plain(round) {
      const folder = path.join(home, `plain-${round}`);
      mkdirSync(folder);
      for (const task of plan) {
        writeFileSync(path.join(folder, `${task.key}.json`), JSON.stringify(task, null, 2));
      }
    },
  };
  for (const [format, write] of Object.entries(writers)) {
    writeFileSync(path.join(home, format), plan.map(write).join("\n"));
    cases[format] = (round) => {
      const printed = tasks("import", format, "--list", `${format}-${round}`, "--json");
      const { created, warnings } = JSON.parse(printed);
      if (created !== size || warnings.length > 0)
        throw new Error(`Unexpected import result: ${printed}`);
    };
  }

  const { plain, ...imports } = await timeInTurn(cases, { rounds: quick ? 1 : 3, warmUp: 0 });
  for (const [format, ours] of Object.entries(imports)) {
    const what = `import from ${format}, ${size.toLocaleString("en")} tasks`;
    report({ what, ours, against: "plain files", baseline: plain });
  }
}

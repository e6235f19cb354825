import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";
import { terminal } from "./terminal.js";

const shells = [
  { shell: ["bash", "--norc"], load: 'eval "$(tasks completion bash)"' },
  { shell: ["zsh", "-f"], load: 'autoload compinit; compinit -u; eval "$(tasks completion zsh)"' },
  { shell: ["fish", "--no-config", "--private"], load: "tasks completion fish | source" },
];

const completions = {
  "tasks doc": "tasks doctor",
  "tasks claim --one": "tasks claim --one-at-a-time",
  "tasks list --status in": "tasks list --status in_progress",
  "tasks list --status=pe": "tasks list --status=pending",
  "tasks hooks --list x add TaskCr": "tasks hooks --list x add TaskCreated",
  "tasks import pl": "tasks import plan.md",
};

test.for(shells)(
  "$shell.0 completes commands, options, values and paths",
  async ({ shell, load }, context) => {
    const tasks = program();
    writeFileSync(path.join(tasks.cwd, "plan.md"), "");
    const { type, screen } = terminal(context, tasks, { shell, columns: 200 });
    type(`${load}; echo load''ed`, "Enter");
    await expect.poll(screen).toMatch(/^loaded$/m);
    for (const [typed, completed] of Object.entries(completions)) {
      // The mark shows that the text is the line itself, and not a shell's grey suggestion.
      type("C-u", typed, "Tab", "@");
      await expect.poll(screen).toContain(`${completed} @`);
    }
  },
);

// Takes plan.md to a merged branch, in a scratch folder. With --keep, the folder stays.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));
const scratch = mkdtempSync(path.join(tmpdir(), "tasks-demo-"));
const [project, bin] = [path.join(scratch, "shortener"), path.join(scratch, "bin")];

// Nothing of the user's own lists, git settings or agents reaches the demo.
const passedOn = ["TERM", "LANG", "NO_COLOR", "DEMO_PACE_MS"].filter((name) => name in process.env);
const env = {
  ...Object.fromEntries(passedOn.map((name) => [name, process.env[name]])),
  PATH: [bin, path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
  HOME: scratch,
  USER: "you",
  TASKS_LIST: "shortener",
  // The scripted agents are harmless, and the demo must run where there is no bubblewrap.
  TASKS_SANDBOX: "off",
  DEMO: here,
};

const testRunner = `import { readdirSync } from "node:fs";

for (const file of readdirSync("test")) {
  await import(\`./test/\${file}\`).catch((error) => {
    console.error(\`test/\${file}: \${error.message}\`);
    process.exit(1);
  });
}
console.log(\`\${readdirSync("test").length} test files passed\`);
`;

function setUp() {
  for (const folder of [project, bin]) mkdirSync(folder);
  const programs = { tasks: "../../apps/cli/dist/bin.js", "demo-agent": "agent.mjs" };
  for (const [name, file] of Object.entries(programs)) {
    const launcher = `#!/bin/sh\nexec node "$DEMO/${file}" "$@"\n`;
    writeFileSync(path.join(bin, name), launcher, { mode: 0o755 });
  }
  copyFileSync(path.join(here, "plan.md"), path.join(project, "plan.md"));
  writeFileSync(path.join(project, "test.mjs"), testRunner);
  const identity = "-c user.name=Demo -c user.email=demo@example.com";
  run(`git init -q -b main && git add . && git ${identity} commit -qm "Plan a link shortener"`);
}

function run(command) {
  const { status } = spawnSync("/bin/sh", ["-c", command], { cwd: project, env, stdio: "inherit" });
  // The worker exits with 4 when it waits for a person.
  if (status !== 0 && status !== 4) throw new Error(`The demo stopped at: ${command}`);
}

function show(comment, ...commands) {
  const isColored = process.stdout.isTTY && !process.env.NO_COLOR;
  const paint = (code, text) => (isColored ? `\x1b[${code}m${text}\x1b[0m` : text);
  console.log(`\n${paint(2, `# ${comment}`)}`);
  for (const command of commands) {
    console.log(paint(1, `$ ${command}`));
    run(command);
  }
}

// Ctrl-C is for the command that is running. This process stays to clear up.
process.on("SIGINT", () => {});
try {
  setUp();
  show("A Markdown plan becomes a task graph.", "tasks import plan.md", "tasks graph");
  const work = 'tasks work -j 4 --acp demo-agent --allow edit --check "node test.mjs"';
  show("Four scripted agents work at once. One fails its check, and two conflict.", work);
  show("The check caught the mistake, and the same session repaired it.", "tasks show 3");
  show(
    "One agent asked a question. Its session goes on with the answer.",
    "tasks answer 9 MIT",
    work,
  );
  show(
    "The checkout is untouched until you merge.",
    "git merge --quiet tasks/shortener",
    "node test.mjs",
  );
  show("In the morning, the report says what happened.", "tasks report");
  console.log("\nWith a real agent, in your own repository:");
  console.log('  tasks work -j 4 --agent claude --allow edit --check "npm test"');
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  if (process.argv.includes("--keep")) console.log(`\nThe project is in ${project}.`);
  else rmSync(scratch, { recursive: true, force: true });
}

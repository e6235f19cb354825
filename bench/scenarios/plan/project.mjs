import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { cli } from "../../frame/scratch.mjs";
import { homeWith } from "../../frame/workload.mjs";

const scripts = fileURLToPath(new URL("bin", import.meta.url));
const probe = fileURLToPath(new URL("probe.cjs", import.meta.url));

export const resultBranch = "result";
export const getSubject = ({ id }) => `Task ${id}`;
/** bin/codex looks for these words in its prompt. */
export const getDescription = ({ id }) => `Do scripted task ${id}.`;

/**
 * A scratch home with the graph as a task list, a git repository, and the scripted agent on its PATH.
 * The repository has the files of the last commit in `source`, or else `fileCount` made-up ones.
 */
export async function createProject(graph, { fileCount = 20, source } = {}) {
  const plans = [...new Set(graph.flatMap(({ plan }) => plan ?? []))];
  const { home, env } = await homeWith([
    ...graph.map((task) => ({
      key: task.id,
      subject: getSubject(task),
      description: getDescription(task),
      blockedBy: task.blockedBy,
      parent: task.plan,
    })),
    // Last, so that the graph's ids are those of its tasks. Made in no repository, they suit any.
    ...plans.map((key) => ({ key, subject: key, isPlan: true, cwd: tmpdir() })),
  ]);
  env.PATH = `${scripts}${path.delimiter}${env.PATH}`;
  const root = path.join(home, "project");

  function write(file, text) {
    const target = path.resolve(root, file);
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, text);
  }

  function run(program, ...args) {
    const options = { env, cwd: root, encoding: "utf8", maxBuffer: 2 ** 30, timeout: 600_000 };
    const { status, stdout, stderr, error } = spawnSync(program, args.map(String), options);
    if (status === 0) return stdout;
    throw new Error(`${[program, ...args].join(" ")} failed: ${error ?? stderr + stdout}`);
  }

  const git = (...args) => run("git", ...args);
  const readLog = (name) =>
    readFileSync(path.join(home, `${name}.log`), "utf8")
      .split("\n")
      .filter(Boolean);

  for (const name of ["started", "errors", "checks"]) write(`../${name}.log`, "");
  for (const { id, seconds, blockedBy } of graph)
    write(`../graph/${id}`, `${[seconds, ...blockedBy].join(" ")}\n`);
  // Automatic garbage collection would run in the background, during the measurement.
  write("../.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n");
  write("shared.txt", "edited by\n");
  for (let index = 1; index < (source ? 0 : fileCount); index++)
    write(`src/${Math.floor(index / 100)}/${index}.txt`, `A line of file ${index}.\n`.repeat(50));
  if (source) run("sh", "-c", 'git -C "$0" archive HEAD | tar -x', source);
  git("init", "--quiet", "--initial-branch", "main");
  git("add", "--all", "--force");
  git("commit", "--quiet", "--message", "Start");
  git("repack", "-adq");

  return {
    graph,
    plans,
    home,
    root,
    env,
    write,
    run,
    git,
    readLog,

    /** Runs `tasks work` and returns its summary. */
    work(args, { agent = 'scripted-agent "$TASK_ID"', nodeArgs = [], worktree = true } = {}) {
      const branch = plans.length > 0 ? [] : ["--branch", resultBranch];
      const where = worktree ? ["--worktree", ...branch] : ["--no-worktree"];
      const words = ["work", "--json", ...where, "--run", agent];
      return JSON.parse(run(process.execPath, ...nodeArgs, cli, ...words, ...args));
    },

    probeArgs: ["--require", probe],
    readProbe: () => JSON.parse(readFileSync(path.join(home, "probe.json"), "utf8")),

    /** A time counts only if the branch has these tasks and no others, and none started without its blockers' files. */
    assertMerged(branch = resultBranch, tasks = graph) {
      assert.deepEqual(readLog("errors"), []);
      const files = new Set(git("ls-tree", "--name-only", branch).split("\n"));
      const found = graph.filter(({ id }) => files.has(`task-${id}.txt`));
      assert.deepEqual(found, tasks, `${branch} does not have exactly its own tasks`);
    },
  };
}

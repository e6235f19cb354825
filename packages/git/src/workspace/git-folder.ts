import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { Repository } from "../repository.js";
import { confinements, git, runGit } from "../run-git.js";
import { formatSetting, withoutCredentials } from "./confined-config.js";

// A workspace is a repository of its own that borrows the user's objects. A git worktree would share
// the user's stash, branches and config with the agent. The files are those of gitrepository-layout.

/** What a workspace copies from the user's repository. */
interface Template {
  settings: string[][];
  packedRefs: string;
}

/** A long-running worker rereads the user's config and refs this often. */
const templateMaxAgeMs = 60_000;
const templates = new WeakMap<Repository, { readAt: number; template: Promise<Template> }>();

/** Settings that describe one particular `.git` folder or checkout. */
const localOnly =
  /^(?:core\.(?:repositoryformatversion|bare|worktree)$|(?:extensions|include|includeif|branch)\.|remote\..*\.pushurl$)/;

/** Where a workspace's pushes go. It can be no repository, and git's error quotes it. */
const noPushUrl = "/dev/null/A workspace cannot push. The worker lands its work";

/** Writes a workspace's `.git` folder. Objects and an index that are already there stay. */
export async function writeGitFolder(repository: Repository, folder: string): Promise<void> {
  const { settings, packedRefs } = await getTemplate(repository);
  const config = (confinements.has(folder) ? withoutCredentials(settings) : settings)
    .map(formatSetting)
    .join("");
  const gitDir = path.join(folder, ".git");
  for (const name of ["objects/info", "refs/heads", "info"]) {
    mkdirSync(path.join(gitDir, name), { recursive: true, mode: 0o700 });
  }
  for (const name of ["hooks", "shallow", "info/exclude", "info/attributes", "git-crypt"]) {
    const source = path.join(repository.gitDir, name);
    if (!existsSync(source)) continue;
    const filter = (file: string): boolean => !file.endsWith(".sample") && existsSync(file);
    rmSync(path.join(gitDir, name), { recursive: true, force: true });
    // A copied link would let a write in the workspace reach the user's own file.
    cpSync(source, path.join(gitDir, name), { recursive: true, dereference: true, filter });
  }
  const files = {
    config,
    "packed-refs": packedRefs,
    // A copy that git does not rewrite, to tell the user's commits from the attempt's.
    "tasks-refs": packedRefs,
    "objects/info/alternates": `${path.join(repository.gitDir, "objects")}\n`,
    // `tasks` reads this to find the project's list from inside the workspace.
    "tasks-origin": repository.root,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(gitDir, name), text);
}

/** Removes the copied refs whose objects the user has since pruned, which would make git fail. */
export async function dropDeadRefs(folder: string): Promise<void> {
  const file = path.join(folder, ".git", "packed-refs");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const input = `${text.match(/^[0-9a-f]+/gm)?.join("\n") ?? ""}\n`;
  const answers = await git(folder, ["cat-file", "--batch-check"], {
    input,
    env: { GIT_NO_LAZY_FETCH: "1" },
  });
  const dead = new Set(answers.match(/^[0-9a-f]+(?= missing$)/gm));
  if (dead.size === 0) return;
  writeFileSync(
    file,
    text.replace(/^([0-9a-f]+) .*\n(?:\^.*\n)?/gm, (entry, id: string) =>
      dead.has(id) ? "" : entry,
    ),
  );
}

/** Whether a command in the workspace has written objects, as `git commit` does. */
export function hasOwnObjects(folder: string): boolean {
  return readdirSync(path.join(folder, ".git", "objects")).some((name) => name !== "info");
}

export function hasGitFolder(folder: string): boolean {
  return existsSync(path.join(folder, ".git", "tasks-origin"));
}

/** Points a branch of the workspace at a commit, and HEAD at that branch. */
export function writeHead(folder: string, branch: string, commit: string): void {
  const gitDir = path.join(folder, ".git");
  const draft = path.join(gitDir, "tasks-draft");
  const files = { [`refs/heads/${branch}`]: commit, HEAD: `ref: refs/heads/${branch}` };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(gitDir, name)), { recursive: true });
    writeFileSync(draft, `${text}\n`);
    renameSync(draft, path.join(gitDir, name));
  }
}

function getTemplate(repository: Repository): Promise<Template> {
  const cached = templates.get(repository);
  if (cached && performance.now() - cached.readAt < templateMaxAgeMs) return cached.template;
  const template = readTemplate(repository);
  templates.set(repository, { readAt: performance.now(), template });
  template.catch(() => templates.delete(repository));
  return template;
}

async function readTemplate(repository: Repository): Promise<Template> {
  const { root, objectFormat } = repository;
  const refs = ["refs/heads", "refs/remotes", "refs/tags"];
  const [inProject, anywhere, packedRefs] = await Promise.all([
    listSettings(root),
    listSettings(root, { GIT_DIR: "/dev/null" }),
    git(root, ["for-each-ref", "--format=%(objectname) %(refname)", ...refs]),
  ]);
  // The difference also holds what the global config includes for this project alone, by includeIf.
  const global = new Set(anywhere.map((setting) => setting.join("\0")));
  const projectKeys = new Set<string>();
  const inherited = inProject.flatMap(([scope, key, value]) => {
    if (!global.has([scope, key, value].join("\0"))) projectKeys.add(key);
    // A key's earlier values apply anyway, and `git config KEY VALUE` fails if the file has two.
    return projectKeys.has(key) && !localOnly.test(key) ? [[key, value]] : [];
  });
  const remotes = new Set(inProject.flatMap(([, key]) => key.match(/^remote\..+(?=\.url$)/) ?? []));
  const settings = [
    ...inherited,
    ...[...remotes].map((remote) => [`${remote}.pushurl`, noPushUrl]),
    ["core.repositoryformatversion", objectFormat === "sha1" ? "0" : "1"],
    ...(objectFormat === "sha1" ? [] : [["extensions.objectformat", objectFormat]]),
    ["core.bare", "false"],
    ["core.logallrefupdates", "true"],
    ...["sparsecheckout", "splitindex", "ignorestat", "fsmonitor"].map((key) => [
      `core.${key}`,
      "false",
    ]),
    ["gc.auto", "0"],
  ];
  return {
    settings,
    packedRefs: packedRefs && `${packedRefs}\n`,
  };
}

/** Those in files. The command line's are this program's own, such as the one that turns off hooks. */
async function listSettings(
  root: string,
  env?: NodeJS.ProcessEnv,
): Promise<[scope: string, key: string, value: string][]> {
  const { stdout } = await runGit(root, ["config", "--list", "--show-scope", "-z"], { env });
  return [...stdout.matchAll(/(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g)]
    .filter(([, scope]) => scope !== "command")
    .map(([, scope = "", key = "", value = "true"]) => [scope, key, value]);
}

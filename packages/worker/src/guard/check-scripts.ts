import path from "node:path";
import {
  linkMode,
  listTree,
  type Repository,
  readBlobs,
  submoduleMode,
  type TreeEntry,
} from "@tasks/git";
import picomatch from "picomatch";
import { listTargets, type Target } from "./command-line.js";
import { Makefile } from "./makefile.js";
import { isTest, isTool } from "./patterns.js";
import { listCommands, unknownText } from "./shell.js";

/** A file that a check runs. */
export interface CheckScript {
  /** It takes effect just by being there. */
  isLoaded: boolean;
  /**
   * For a program, how far it is from the check's command. The farther, the likelier it is the code
   * under test, so one that is named like a tool counts as a little nearer than those beside it.
   */
  depth?: number;
}

/** A larger file is a program, and is not read for the commands in it. */
const maxScriptBytes = 1_000_000;

/**
 * Follows a check's command through shell scripts, package scripts and makefiles, as they are in
 * `commit`. It also finds those of the `added` paths that these would run.
 */
export async function findCheckScripts(
  repository: Repository,
  commit: string,
  check: string | readonly string[],
  added: readonly string[],
): Promise<Map<string, CheckScript>> {
  const search = new ScriptSearch(repository, await listTree(repository, commit), added);
  const folders = [path.posix.join(".", repository.prefix)];
  if (typeof check === "string") await search.followShell(check, folders);
  else for (const target of listTargets(check)) await search.follow(target, folders);
  return search.found;
}

class ScriptSearch {
  readonly found = new Map<string, CheckScript>();
  /** The files that are being followed, outermost first. */
  private readonly callers: string[] = [];
  private readonly paths: Set<string>;
  private readonly texts = new Map<string, string>();
  private readonly followed = new Set<string>();

  constructor(
    private readonly repository: Repository,
    private readonly files: Map<string, TreeEntry>,
    private readonly added: readonly string[],
  ) {
    this.paths = new Set([...files.keys(), ...added]);
  }

  /** `start` has the folders that the script may be in, since a `cd` may or may not have run. */
  async followShell(script: string, start: readonly string[]): Promise<void> {
    const folders = new Set(start);
    let current = start[0] ?? ".";
    for (const words of listCommands(script)) {
      if (words[0] === "cd" || words[0] === "pushd") {
        const name = (words[1] ?? ".").split(unknownText).at(-1) ?? "";
        current = path.posix.join(current, name);
        for (const from of start) folders.add(path.posix.join(from, name));
        folders.add(current);
      }
      for (const target of listTargets(words)) await this.follow(target, [...folders]);
    }
  }

  async follow(target: Target, folders: string[]): Promise<void> {
    // Scripts may call each other, so each target is followed once from each folder that exists.
    const fresh = folders.filter((folder) => {
      const place = target.type === "package-script" || folder;
      const key = JSON.stringify([target, place, this.isInTest]);
      return !this.followed.has(key) && this.followed.add(key) && this.isFolder(folder);
    });
    if (fresh.length === 0) return;
    if (target.type === "shell") await this.followShell(target.script, fresh);
    if (target.type === "file") await this.followFile(target, fresh);
    if (target.type === "package-script") await this.followPackageScript(target.name);
    if (target.type === "make") for (const folder of fresh) await this.followMake(target, folder);
  }

  private get isInTest(): boolean {
    return isTest(this.callers.at(-1) ?? ".");
  }

  private async followFile(target: Target & { type: "file" }, folders: string[]): Promise<void> {
    // What a test runs, or a script imports, is mostly the code under test.
    const files = this.match(target.name, folders).filter(
      (file) => !(this.isInTest || target.isImported) || isTool(file) || isTest(file),
    );
    for (const [file, text] of await this.take(files, target.isLoaded, this.callers.length)) {
      if (this.files.get(file)?.mode === linkMode) {
        await this.follow({ ...target, name: path.posix.join(path.posix.dirname(file), text) }, [
          ".",
        ]);
        continue;
      }
      this.callers.push(file);
      if (target.isShell || /^#!.*\b(?:ba|da|z|k)?sh\b/.test(text) || file.endsWith(".sh")) {
        await this.followShell(text, [...folders, path.posix.dirname(file)]);
      } else if (isTool(file)) {
        for (const each of listImports(text)) await this.follow(each, [path.posix.dirname(file)]);
      }
      this.callers.pop();
    }
  }

  /** Looks in every package, which covers each tool's way of choosing workspaces. */
  private async followPackageScript(name: string): Promise<void> {
    const manifests = this.match("**/package.json", ["."]).filter((file) => !isTest(file));
    const isNamed = toMatcher(`{,pre,post}${name}`);
    for (const [file, text] of await this.read(manifests)) {
      for (const [script, command] of Object.entries(parseScripts(text))) {
        if (isNamed(script)) await this.followShell(String(command), [path.posix.dirname(file)]);
      }
    }
  }

  private async followMake(target: Target & { type: "make" }, from: string): Promise<void> {
    const folder = path.posix.join(from, target.folder);
    const folders = [folder];
    const makefile = new Makefile();
    const names = new Set(target.files.length > 0 ? target.files : ["{GNUm,m,M}akefile"]);
    for (const name of names) {
      for (const text of (await this.take(this.match(name, folders), true)).values()) {
        for (const include of makefile.add(text)) names.add(include);
      }
    }
    const { script, targets } = makefile.plan(target.goals);
    for (const name of targets) await this.take(this.listNew(path.posix.join(folder, name)), true);
    await this.followShell(script, folders);
  }

  /** The added paths that make a file or a folder exist. Make takes a target that exists as done. */
  private listNew(name: string): string[] {
    const isInside = (file: string): boolean => file === name || file.startsWith(`${name}/`);
    const files = this.added.filter(isInside);
    return files.length > 0 && [...this.files.keys()].some(isInside) ? [] : files;
  }

  /** Records files that the check runs, and reads them. */
  private take(files: string[], isLoaded = false, callers?: number): Promise<Map<string, string>> {
    for (const file of files) {
      const known = this.found.get(file);
      const depth = callers === undefined ? undefined : callers + (isTool(file) ? 0 : 0.5);
      this.found.set(file, {
        isLoaded: isLoaded || Boolean(known?.isLoaded),
        depth: depth === undefined ? known?.depth : Math.max(depth, known?.depth ?? 0),
      });
    }
    return this.read(files);
  }

  private match(name: string, folders: string[]): string[] {
    // Of `$ROOT/scripts/test.sh` only the end is known, and of `$SCRIPT` nothing.
    const known = name.split(unknownText).at(-1) ?? "";
    const isAnywhere = known !== name;
    if (isAnywhere ? !/^\/[^*]/.test(known) : name.startsWith("/")) return [];
    const globs = isAnywhere
      ? [`**/${path.posix.normalize(`.${known}`).replaceAll("../", "")}`]
      : folders.map((folder) => path.posix.join(folder, name));
    return globs.flatMap((glob) => {
      if (this.paths.has(glob)) return glob;
      return /[*?[{]/.test(glob) ? [...this.paths].filter(toMatcher(glob)) : [];
    });
  }

  private isFolder(folder: string): boolean {
    const prefix = path.posix.join(folder, "/");
    if (prefix === "./") return true;
    for (const file of this.paths) if (file.startsWith(prefix)) return true;
    return false;
  }

  private async read(files: string[]): Promise<Map<string, string>> {
    const blobs = files.flatMap((file) => {
      const entry = this.files.get(file);
      return entry && entry.mode !== submoduleMode ? { file, id: entry.id } : [];
    });
    const unread = blobs.map(({ id }) => id).filter((id) => !this.texts.has(id));
    for await (const [id, text] of readBlobs(this.repository, unread, maxScriptBytes)) {
      this.texts.set(id, text.replace(/^\uFEFF/, ""));
    }
    return new Map(blobs.map(({ file, id }) => [file, this.texts.get(id) ?? ""]));
  }
}

/** The modules that a program in JavaScript or Python may import from its own project. */
function listImports(text: string): Target[] {
  const javaScript = /\b(?:require|import|from)[\s(]{0,9}["'](\.[\w./-]+)["']/g;
  const python = /^[ \t]{0,40}(?:from|import) \.?(\w[\w.]*)/gm;
  const names = [
    ...Array.from(text.matchAll(javaScript), ([, name = ""]) =>
      name.replace(/(?:\.[cm]?[jt]s)?$/, "{,/index}.{,c,m}{j,t}s"),
    ),
    ...Array.from(text.matchAll(python), ([, name = ""]) => `${name.replaceAll(".", "/")}.py`),
  ];
  return names.map((name) => ({ type: "file", name, isImported: true }));
}

function toMatcher(glob: string): (name: string) => boolean {
  const isMatch = picomatch(glob, { dot: true, nonegate: true, noextglob: true, windows: false });
  return (name) => isMatch(name);
}

function parseScripts(manifest: string): object {
  try {
    return Object(JSON.parse(manifest).scripts);
  } catch {
    return {};
  }
}

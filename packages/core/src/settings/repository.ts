import path from "node:path";
import type { StoredTask } from "../model/task.js";
import { findGitFolder, projectOf, readIfPossible } from "./project.js";

type RepositoryIdentity = NonNullable<StoredTask["repository"]>;

/** What tells the repository around a folder from others, also on another machine. */
export function identifyRepository(folder: string): RepositoryIdentity | undefined {
  const project = projectOf(folder);
  const gitFolder = findGitFolder(project);
  if (!gitFolder) return undefined;
  const urls = (readIfPossible(path.join(gitFolder, "config")) ?? "")
    .split(/^\s*\[/m)
    .filter((section) => section.startsWith('remote "'))
    .flatMap((section) => /^\s*url\s*=\s*"?(.+?)"?\s*$/m.exec(section)?.[1] ?? []);
  return { path: project, remotes: urls.map((url) => toAddress(url, project)) };
}

/** Whether the folder is in the plan's repository, or in a clone that shares a remote with it. */
export function isPlanFor({ repository }: Pick<StoredTask, "repository">, folder: string): boolean {
  if (!repository) return true;
  const here = identifyRepository(folder);
  const names = here ? [here.path, ...here.remotes] : [];
  return [repository.path, ...repository.remotes].some((name) => names.includes(name));
}

/** The same for a repository's HTTPS and SSH addresses, and without any user name or token. */
function toAddress(url: string, project: string): string {
  const [, host, name = ""] =
    /^\w[\w+]*:\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?(.*)$/.exec(url) ??
    /^(?:[^/]*@)?([^/:]+):(?!\/\/)(.*)$/.exec(url) ??
    [];
  if (host === undefined) return path.resolve(project, url.replace(/^file:\/\//, ""));
  return `${host}/${name.replace(/^\/+|(?:\.git)?\/*$/g, "")}`.toLowerCase();
}

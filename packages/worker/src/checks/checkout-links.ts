import { realpathSync } from "node:fs";
import path from "node:path";
import { type Repository, splitOutput, type Workspace } from "@tasks/git";
import { findCheckoutLink } from "@tasks/project";
import { WorkError } from "../errors.js";

/** Refuses a workspace in which a command would run the user's code in place of the task's. */
export class CheckoutLinks {
  readonly #repository: Repository;
  /** The keys of cached installs that have been searched. Every copy of one is the same. */
  readonly #searched = new Set<string>();
  #tracked: Promise<string[]> | undefined;

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  /** `installs` has the outputs of the cached installs that are in the workspace, by key. */
  async assertNone(
    workspace: Workspace,
    env: NodeJS.ProcessEnv,
    installs: Map<string, string[]> = new Map(),
  ): Promise<void> {
    const known = [...installs].flatMap(([key, outputs]) =>
      this.#searched.has(key) ? outputs : [],
    );
    const root = realpathSync(workspace.folder);
    const link = await findCheckoutLink({
      ...{ root, env, checkout: realpathSync(this.#repository.root) },
      tracked: await this.#listTracked(),
      prepared: workspace.preparedPaths.filter((name) => !known.includes(name.replace(/\/$/, ""))),
    });
    for (const key of link ? [] : installs.keys()) this.#searched.add(key);
    if (!link) return;
    const file = link.file.startsWith(`${root}/`) ? path.relative(root, link.file) : link.file;
    const [what, fix] = {
      link: [`The link ${file}`, 'Install in each workspace instead, as with --prepare "npm ci"'],
      editable_install: [
        `The editable install ${file}`,
        "Give each workspace a virtualenv of its own: tasks init sets that up",
      ],
      parent_folder: [
        "The data folder is inside your checkout, and Node's search for packages",
        "Move the data folder out of the checkout, and change --dir or TASKS_DIR",
      ],
    }[link.kind];
    throw new WorkError(
      "checkout_linked",
      `${what} leads to ${link.target}, so a check would test your checkout and not the task's work. ${fix}.`,
    );
  }

  #listTracked(): Promise<string[]> {
    this.#tracked ??= this.#repository.git(["ls-files", "-z"]).then(
      (output) => splitOutput(output, "\0"),
      (error: unknown) => {
        this.#tracked = undefined;
        throw error;
      },
    );
    return this.#tracked;
  }
}

import * as workspaces from "@tasks/git";
import { RunError } from "./errors.js";

export type { Worktree } from "@tasks/git";

/** This package throws only `RunError`. */
function withRunErrors<Args extends unknown[], Value>(
  call: (...args: Args) => Promise<Value>,
): (...args: Args) => Promise<Value> {
  return (...args) =>
    call(...args).catch((error: unknown) => {
      throw error instanceof workspaces.GitError
        ? new RunError("git_failed", error.message)
        : error;
    });
}

export const createWorktree: typeof workspaces.createWorktree = /* @__PURE__ */ withRunErrors(
  workspaces.createWorktree,
);
export const commitWorktree: typeof workspaces.commitWorktree = /* @__PURE__ */ withRunErrors(
  workspaces.commitWorktree,
);
export const removeWorktree: typeof workspaces.removeWorktree = /* @__PURE__ */ withRunErrors(
  workspaces.removeWorktree,
);
export const git: typeof workspaces.git = /* @__PURE__ */ withRunErrors(workspaces.git);
export const gitIdentity: typeof workspaces.gitIdentity = /* @__PURE__ */ withRunErrors(
  workspaces.gitIdentity,
);

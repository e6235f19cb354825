export { GitError, type GitErrorCode } from "./errors.js";
export { hashFile } from "./files.js";
export {
  InstallCache,
  type InstallCacheOptions,
  type InstalledCopy,
  type InstallRequest,
} from "./install-cache/install-cache.js";
export { formatPaths, type WorkProblem } from "./problems.js";
export { type Branch, type MergeResult, Repository } from "./repository.js";
export { git, gitIdentity, gitLocationVariables, splitOutput } from "./run-git.js";
export { readStatus, type Status } from "./status.js";
export { type OpenMerge, type SavedWork, Workspace } from "./workspace.js";
export { commitWorktree, createWorktree, removeWorktree, type Worktree } from "./worktree.js";

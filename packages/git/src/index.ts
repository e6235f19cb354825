/// <reference types="node" preserve="true" />

export { BranchBase, type Tips } from "./branch/branch-base.js";
export { getDefaultBranchName, IntegrationBranch } from "./branch/integration-branch.js";
export {
  getKeptBranchName,
  isKeptBranchName,
  type KeptBranch,
  type KeptBranches,
  type Work,
} from "./branch/kept-branches.js";
export { type Change, findMergeBase, type Merge, mergeChange } from "./branch/land.js";
export { createLandingId, getLandingId, shortenIds, trailerKeys } from "./branch/landing-id.js";
export {
  continueManualRebuild,
  type ManualUpdate,
  mergeManualUpdate,
  startManualUpdate,
} from "./branch/manual-update.js";
export { findPresent, type Landing } from "./branch/presence.js";
export { recordProofs } from "./branch/proofs.js";
export { planUpdate, replayNewerWork, type Update } from "./branch/update.js";
export { findCheckoutChanges } from "./checkout-changes.js";
export { type Commit, readCommit, readCommits } from "./commits.js";
export {
  type ChangedFile,
  type ChangeSize,
  type Diff,
  hashChangedLines,
  listChangedFiles,
  measureChanges,
  readDiff,
} from "./diff.js";
export { GitError, type GitErrorCode } from "./errors.js";
export {
  InstallCache,
  type InstallCacheOptions,
  type InstalledCopy,
  type InstallRequest,
} from "./install-cache/install-cache.js";
export { formatPaths } from "./paths.js";
export { Remote } from "./remote.js";
export { type Branch, type MergeResult, Repository } from "./repository.js";
export { type GitOptions, git, gitIdentity, gitLocationVariables, splitOutput } from "./run-git.js";
export { readStatus, type Status } from "./status.js";
export {
  diffTrees,
  editTree,
  hasText,
  linkMode,
  listTree,
  readBlobSizes,
  readBlobs,
  submoduleMode,
  type TreeChange,
  type TreeEntry,
  writeBlob,
} from "./trees.js";
export { getGitSandboxOptions } from "./workspace/confined-config.js";
export type { MergeRequest } from "./workspace/merge.js";
export { type OldWorktree, saveOldWorktree } from "./workspace/old-worktree.js";
export {
  listIncludedFiles,
  listLocalFiles,
  type PoolOptions,
  WorkspacePool,
} from "./workspace/pool.js";
export type { WorkProblem } from "./workspace/problems.js";
export type { CachedInstall, PreparedEdit } from "./workspace/set-up.js";
export { copyBranch, type OpenMerge, type SavedWork, Workspace } from "./workspace/workspace.js";
export {
  commitWorktree,
  createWorktree,
  removeWorktree,
  type Worktree,
} from "./workspace/worktree.js";

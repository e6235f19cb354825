/// <reference types="node" preserve="true" />

export { type Address, parseRemoteUrl } from "./address.js";
export {
  type Checks,
  type FailedCheck,
  readChecks,
  readFailedLog,
  rerunFailedJobs,
} from "./checks.js";
export type { ClientOptions, Clock } from "./client.js";
export { addComment, type Comment, editComment } from "./comments.js";
export { GitHubError, type GitHubErrorCode } from "./errors.js";
export {
  getIssue,
  type Issue,
  type LabelledText,
  listLabelledIssues,
  readIssueComments,
  readLabelledText,
} from "./issues.js";
export { Poller } from "./poller.js";
export { createPull, type Head, listPulls, markReady, type Pull, updatePull } from "./pulls.js";
export { GitHubRepository } from "./repository.js";
export { type Feedback, readFeedback, reply, type Thread } from "./reviews.js";
export { isNamedBot } from "./trust.js";

// What the author of a store needs: `@tasks/core/store`.
export { type HistoryEntry, redactEntry } from "../model/history.js";
export type { Message } from "../model/message.js";
export { type Entry, isInternal, isReadable, type StoredTask } from "../model/task.js";
export { isBlocked, isOpen, isWorkable, referencesOf } from "../rules/readiness.js";
export type {
  CandidateQuery,
  ChangeOptions,
  Commit,
  Decision,
  HistoryFilter,
  HistoryPage,
  Problem,
  StoreReader,
  TaskStore,
} from "./contract.js";
export { TaskIndex } from "./task-index.js";

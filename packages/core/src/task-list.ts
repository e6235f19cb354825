import { type LiveList, LiveView } from "./live/live-list.js";
import { buildOverview, type Overview } from "./live/overview.js";
import { type Backup, type BackupWriter, parseBackup } from "./model/backup.js";
import * as field from "./model/fields.js";
import type { TaskId, TaskRef } from "./model/ids.js";
import * as input from "./model/inputs.js";
import { assertListFits } from "./model/limits.js";
import type { Message } from "./model/message.js";
import type { Task, TaskWithContext } from "./model/task.js";
import { archiveCompleted, resetList, restoreTask } from "./operations/archive.js";
import { dumpList, loadBackup, writeBackup } from "./operations/backup.js";
import { claimTask } from "./operations/claim.js";
import { createTasks } from "./operations/create.js";
import { type Deletion, deleteTasks } from "./operations/delete.js";
import { diagnoseList } from "./operations/doctor.js";
import type { Draft } from "./operations/draft.js";
import { forecastList } from "./operations/forecast.js";
import { answerQuestion, askQuestion, reviewTasks } from "./operations/holds.js";
import {
  type ImportReport,
  importTasks,
  indexByImportId,
  readAllTasks,
} from "./operations/import.js";
import { takeMessages } from "./operations/inbox.js";
import { runCompletionHooks, saveJob } from "./operations/jobs.js";
import { loadBackupParts } from "./operations/load-parts.js";
import { holdsTask, linkRun, renewClaims } from "./operations/own-claims.js";
import { type Counts, countTasks, getTask, listTasks, type TaskPage } from "./operations/query.js";
import { releaseAgent, releaseTasks } from "./operations/release.js";
import { type Identity, Session } from "./operations/session.js";
import { type Update, updateTasks } from "./operations/update.js";
import { claimWhenReady } from "./operations/wait-for-claim.js";
import type { Forecast } from "./rules/forecast.js";
import type { Settings } from "./settings/settings.js";
import type { HistoryPage, Problem, TaskStore } from "./store/contract.js";

const liveViews = new WeakMap<TaskStore, LiveView>();

/** One agent's handle on a list. Each call is atomic, except `loadParts`. */
export class TaskList {
  /** The list's location, and this handle's agent name. */
  readonly settings: Settings;
  readonly #session: Session;
  readonly #autoReset: boolean;
  readonly #release: () => unknown;
  #live?: LiveList;

  /** Use `openTaskList`. */
  constructor(session: Session, settings: Settings, autoReset: boolean, release: () => unknown) {
    this.#session = session;
    this.settings = settings;
    this.#autoReset = autoReset;
    this.#release = release;
  }

  get agent(): string {
    return this.settings.agent;
  }

  /** How long this process keeps its claims while it cannot reach the store, if there is a limit. */
  get lapseMs(): number | undefined {
    return this.#session.store.lapseMs;
  }

  /** Another agent's handle on the same list. It lasts until it, or this one, is closed. */
  as(
    agent: string,
    options: Omit<Identity, "agent"> & { onWarning?: (message: string) => void } = {},
  ): TaskList {
    field.parse(input.handleOptions, options, "options");
    const { store, hooks, warn } = this.#session;
    const {
      onWarning = warn,
      oneShot = this.settings.oneShot,
      generatedName = false,
      leaseMs,
      asAgent = this.#session.identity.asAgent,
      cwd = this.#session.identity.cwd,
    } = options;
    const chosen = { agent: field.parse(field.name, agent, "agent"), oneShot, generatedName };
    const session = new Session(
      store,
      hooks,
      { ...chosen, leaseMs, asAgent, cwd, insideRun: this.settings.insideRun || options.insideRun },
      onWarning,
    );
    session.onFirstChange = this.#session.onFirstChange;
    const release = this.#session.onClose(() => session.close());
    return new TaskList(session, { ...this.settings, ...chosen }, this.#autoReset, release);
  }

  /** `isPlan` makes it a plan, for the repository that holds `cwd`. */
  async create(task: input.NewTask): Promise<Task> {
    const [created] = await createTasks(this.#session, [field.parse(input.newTask, task, "task")]);
    return created as Task;
  }

  /** Creates a whole graph. Tasks name each other by `key`, and come back in the order given. */
  async plan(tasks: input.PlannedTask[]): Promise<Task[]> {
    if (Array.isArray(tasks)) assertListFits(tasks.length);
    return createTasks(this.#session, field.parse(input.plan, tasks, "tasks"));
  }

  /** A task, working or archived, or undefined when there is none. */
  async get(id: TaskRef): Promise<TaskWithContext | undefined> {
    return (await this.#session.readAndWarn((draft) => getTask(draft, parseId(id)))).task;
  }

  /**
   * The tasks that match, by id or with `unfinishedFirst`: all of them, unless given a `limit`.
   * `search` needs every word, in any case, in the subject, description, notes or result.
   */
  async list(query: input.TaskQuery = {}): Promise<TaskPage> {
    const checked = field.parse(input.taskQuery, query, "query");
    return this.#session.readAndWarn((draft) => listTasks(draft, checked));
  }

  /** The tasks that anyone can start now, most urgent first. */
  ready(query: Omit<input.TaskQuery, "ready"> = {}): Promise<TaskPage> {
    return this.list({ ...query, ready: true });
  }

  async counts(): Promise<Counts> {
    return (await this.#session.readAndWarn(countTasks)).counts;
  }

  /** A summary in a few rows. On a long list it is much cheaper than `list`. */
  async overview({ rows }: { rows?: number } = {}): Promise<Overview> {
    const checked = rows === undefined ? rows : field.parse(field.count, rows, "rows");
    return this.#session.readAndWarn((draft) => buildOverview(draft, checked));
  }

  async update(
    id: TaskRef,
    changes: input.TaskChanges,
    options: input.UpdateOptions = {},
  ): Promise<Update> {
    const checked = field.parse(input.taskChanges, changes, "changes");
    const { expect } = field.parse(input.updateOptions, options, "options");
    const [update] = await updateTasks(this.#session, [
      { id: parseId(id), changes: checked, expect },
    ]);
    return update as Update;
  }

  /** Updates several tasks, all or none. A blocker and its dependent may come in either order. */
  async updateMany(updates: input.TaskUpdate[]): Promise<Update[]> {
    return updateTasks(this.#session, field.parse(input.taskUpdates, updates, "updates"));
  }

  /**
   * Claims the named task, or else the next one. Returns undefined if nothing is ready. With
   * `oneAtATime`, it throws `agent_busy` if the caller owns another unfinished task.
   */
  async claim(what: TaskRef | input.ClaimOptions = {}): Promise<TaskWithContext | undefined> {
    const options = field.parse(
      input.claimOptions,
      typeof what === "object" ? what : { id: what },
      "options",
    );
    return (options.wait ? claimWhenReady : claimTask)(this.#session, options);
  }

  /** `force` overrides blockers, holds and ownership, and skips hooks. */
  async complete(id: TaskRef, options: input.Completion = {}): Promise<Update> {
    const { result, note, force } = field.parse(input.completion, options, "options");
    return this.update(id, { status: "completed", result, note, force });
  }

  async note(id: TaskRef, text: string): Promise<Task> {
    return (await this.update(id, { note: field.parse(field.nonBlankText, text, "note") })).task;
  }

  /** Returns a task to pending and unowned. */
  async release(id: TaskRef, options: input.UpdateOptions = {}): Promise<Task> {
    const { expect } = field.parse(input.updateOptions, options, "options");
    const [task] = await releaseTasks(this.#session, [parseId(id)], expect);
    return task as Task;
  }

  /** Releases several tasks, all or none. A repeated id counts once. */
  async releaseMany(ids: TaskRef[]): Promise<Task[]> {
    return releaseTasks(this.#session, parseIds(ids));
  }

  /** Releases every unfinished task of an agent, by default this one. */
  async releaseAll(owner: string = this.agent): Promise<Task[]> {
    return releaseAgent(this.#session, field.parse(field.name, owner, "owner"));
  }

  /** Whether the task is still in progress under a claim made through this handle. */
  async holds(id: TaskRef): Promise<boolean> {
    return holdsTask(this.#session, parseId(id));
  }

  /** Restarts the leases of this handle's claims, with the handle's `leaseMs` or else the claim's. */
  renew(): Promise<void> {
    return renewClaims(this.#session);
  }

  /**
   * Records a run as an attempt at a task that this handle has claimed. The claim then lasts while
   * `link.process` runs.
   */
  async linkRun(id: TaskRef, link: input.RunLink): Promise<void> {
    return linkRun(this.#session, parseId(id), field.parse(input.runLink, link, "link"));
  }

  /**
   * Stores a worker's progress together with the task's status, and runs no hooks. Throws
   * `not_owner` unless this handle holds the task. While `job.hasWork` is true, others cannot
   * complete the task unless a person forces it.
   */
  async saveJob(id: TaskRef, update: input.JobUpdate): Promise<Update> {
    return saveJob(this.#session, parseId(id), field.parse(input.jobUpdate, update, "update"));
  }

  /** Whether completing a task would run any hook. */
  hasCompletionHooks(): boolean {
    return this.#session.hooks.for("TaskCompleted").length > 0;
  }

  /**
   * Runs the `TaskCompleted` hooks in `cwd` and changes nothing. `wrap` can put their commands in a
   * sandbox. Throws `hook_blocked`.
   */
  async runCompletionHooks(id: TaskRef, options: input.CompletionHookOptions = {}): Promise<void> {
    return runCompletionHooks(
      this.#session,
      parseId(id),
      field.parse(input.completionHookOptions, options, "options"),
    );
  }

  /** Which tasks this agent could finish, and what is in the way of the rest. */
  async forecast(options: input.ForecastOptions = {}): Promise<Forecast> {
    const query = field.parse(input.forecastQuery, options, "options");
    return this.#session.read((draft) => forecastList(draft, query));
  }

  /** Puts a task on hold until a person answers. */
  async ask(id: TaskRef, question: string): Promise<Task> {
    return askQuestion(
      this.#session,
      parseId(id),
      field.parse(field.nonBlankText, question, "question"),
    );
  }

  /**
   * Ends a question's hold. The answer becomes a note, and a message to the agent that asked.
   * Throws `not_waiting` if the task has no question.
   */
  async answer(id: TaskRef, text: string, options: input.UpdateOptions = {}): Promise<Task> {
    return answerQuestion(
      this.#session,
      parseId(id),
      field.parse(field.nonBlankText, text, "answer"),
      field.parse(input.updateOptions, options, "options").expect,
    );
  }

  /**
   * Approves or rejects work that waits for a review, all or none. Throws `conflict` if a review's
   * `head` is no longer the work's commit.
   */
  async review(reviews: input.ReviewInput[]): Promise<Task[]> {
    return reviewTasks(this.#session, field.parse(input.reviews, reviews, "reviews"));
  }

  /**
   * Removes a task and every reference to it. Its content stays in the history unless purged,
   * which can also be done afterwards.
   */
  async delete(id: TaskRef, options: input.DeleteOptions = {}): Promise<Deletion> {
    const [deletion] = await this.deleteMany([parseId(id)], options);
    return deletion as Deletion;
  }

  /** Deletes several tasks, all or none. A repeated id counts once. */
  async deleteMany(ids: TaskRef[], options: input.DeleteOptions = {}): Promise<Deletion[]> {
    const taskIds = parseIds(ids);
    const checked = field.parse(input.deleteOptions, options, "options");
    return deleteTasks(this.#session, taskIds, checked);
  }

  /** Moves the completed tasks to the archive, and returns their ids. */
  archive(): Promise<TaskId[]> {
    return this.#session.change("list", archiveCompleted);
  }

  /** Moves every task to the archive, and returns their ids. */
  reset(): Promise<TaskId[]> {
    return this.#session.change("list", (draft) => resetList(draft, false));
  }

  async restore(id: TaskRef): Promise<Task> {
    const taskId = parseId(id);
    return this.#session.change("list", (draft) => restoreTask(draft, taskId));
  }

  /** When, who and what, oldest first. */
  async history(query: input.HistoryQuery = {}): Promise<HistoryPage> {
    this.#session.assertOpen();
    return this.#session.store.history(field.parse(input.historyQuery, query, "query"));
  }

  /** Grows with each purge. Text derived from the list is safe to keep only while this is the same. */
  async countPurges(): Promise<number> {
    this.#session.assertOpen();
    return (await this.#session.store.history({ purgesOnly: true, limit: 0 })).total;
  }

  /**
   * Takes this agent's unread messages, oldest first. With `deliver`, they are deleted only after
   * that function succeeds, so none is lost.
   */
  async inbox(options: input.InboxOptions = {}): Promise<Message[]> {
    return takeMessages(this.#session, field.parse(input.inboxOptions, options, "options"));
  }

  /** This agent's unread messages, oldest first. They stay unread until `markRead`. */
  async peekInbox(): Promise<Message[]> {
    this.#session.assertOpen();
    return this.#session.store.readMessages(this.agent);
  }

  /** Deletes messages that `peekInbox` returned. Newer ones stay. */
  async markRead(messages: Message[]): Promise<void> {
    this.#session.assertOpen();
    if (messages.length > 0) await this.#session.store.deleteMessages(this.agent, messages);
  }

  /** Adds tasks from another tool without running hooks, and reports any edges that it drops. */
  async import(
    tasks: input.ImportedTask[],
    options: input.ImportOptions = {},
  ): Promise<ImportReport> {
    const items = field.parse(input.importedTasks, tasks, "tasks");
    return this.#runImport(options, async (draft) =>
      importTasks(draft, items, indexByImportId(await readAllTasks(draft))),
    );
  }

  /** Everything in the list: tasks, archive and history. */
  dump(): Promise<Backup> {
    return dumpList(this.#session);
  }

  /** Like `dump`, for a list that may not fit in memory. */
  dumpTo(writer: BackupWriter): Promise<{ highestId: number }> {
    return writeBackup(this.#session, writer);
  }

  /** Restores a backup. Tasks that are already in the list are skipped. */
  async load(backup: Backup, options: input.ImportOptions = {}): Promise<ImportReport> {
    const checked = parseBackup(backup);
    return this.#runImport(options, (draft) => loadBackup(draft, checked));
  }

  /**
   * Restores a large backup into a new list, with one part in memory at a time. `readParts` is
   * called twice. Nothing is written unless every part is valid, but each part is its own commit.
   */
  async loadParts(
    readParts: () => AsyncIterable<Backup>,
    options: input.ImportOptions = {},
  ): Promise<ImportReport> {
    return loadBackupParts(
      this.#session,
      readParts,
      field.parse(input.importOptions, options, "options"),
    );
  }

  /** Finds damage. With `fix`, it also applies the safe automatic fixes. */
  async doctor({ fix = false }: { fix?: boolean } = {}): Promise<Problem[]> {
    return diagnoseList(this.#session, field.parse(field.flag, fix, "fix"));
  }

  /** Calls the listener soon after any change, by any process. It keeps no process alive. */
  subscribe(listener: () => void): () => void {
    return this.#session.onClose(
      this.#session.store.subscribe(() => this.#session.callListener(listener)),
    );
  }

  /** The whole list as snapshots. All handles on a list share the one view behind it. */
  live(): LiveList {
    const { store, hooks, identity, warn } = this.#session;
    const view =
      liveViews.get(store) ??
      new LiveView(new Session(store, hooks, { agent: identity.agent }, warn));
    liveViews.set(store, view);
    const resetIfFolded = (): void => {
      const { folded, tasks } = view.getSnapshot();
      if (!this.#autoReset || !folded || tasks.length === 0) return;
      const reset = this.#session.change("list", (draft) => resetList(draft, true));
      void this.#session.afterCommit("reset the finished list", reset);
    };
    this.#live ??= {
      getSnapshot: view.getSnapshot,
      subscribe: (listener) =>
        this.#session.onClose(
          view.subscribe(() => {
            resetIfFolded();
            listener();
          }),
        ),
    };
    return this.#live;
  }

  /** Ends waits and subscriptions. Claims last until the process ends or they are released. */
  async close(): Promise<void> {
    if (this.#session.isClosed) return;
    this.#session.close();
    await this.#release();
  }

  #runImport(
    options: input.ImportOptions,
    work: (draft: Draft) => Promise<ImportReport>,
  ): Promise<ImportReport> {
    const { dryRun, onProgress } = field.parse(input.importOptions, options, "options");
    return dryRun ? this.#session.read(work) : this.#session.change("list", work, onProgress);
  }
}

function parseIds(references: TaskRef[]): TaskId[] {
  return [...new Set(field.parse(field.listOf(field.taskId), references, "ids"))];
}

function parseId(reference: TaskRef): TaskId {
  return field.parse(field.taskId, reference, "id");
}

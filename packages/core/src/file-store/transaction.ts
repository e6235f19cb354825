import { existsSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { ChangeOptions, Decision, StoreReader } from "../store/contract.js";
import { finishIntent, writeCommit } from "./commit.js";
import { FileReader } from "./file-reader.js";
import type { Layout } from "./layout.js";
import { Locks } from "./locks/locks.js";
import { Busy } from "./locks/rivals.js";
import type { Mirror } from "./mirror.js";
import { changesProgress, type TaskChange } from "./task-change.js";
import { nextTurn } from "./turns.js";

/** The folder, and what this process knows of it. */
export interface Folder {
  layout: Layout;
  mirror: Mirror;
}

type Decide<Value> = (reader: StoreReader) => Promise<Decision<Value>>;

interface Looked<Value> {
  decision: Decision<Value>;
  reader: FileReader;
  changes: TaskChange[];
}

interface ReadOptions {
  lockedByOthers?: ReadonlySet<TaskId>;
  hasListLock?: boolean;
}

/** Bounds the work of reading very many tasks on a list that never rests. */
const mostRereads = 20;
/** A change that reads more tasks than this does not start again for one that it only read. */
const longRead = 1000;
/** How often another program's edit can make a large change start again. */
const strictPasses = 2;

/** Runs an operation until what it read, and any refusal that it gives, rests on one state. */
export async function readConsistently<Value>(
  { layout, mirror }: Folder,
  look: (reader: FileReader) => Promise<Value>,
  { lockedByOthers = new Set(), hasListLock = false }: ReadOptions = {},
): Promise<Value> {
  for (let reread = 0; ; reread++) {
    mirror.begin();
    const reader = new FileReader(layout, mirror, lockedByOthers);
    // Under the list's lock no change can be half seen, and a very long read would never stand.
    const isExcused = (): boolean => hasListLock && reader.tasksRead > longRead;
    const stands = (): boolean =>
      reread === mostRereads || (!mirror.hasMisled && (isExcused() || reader.isConsistent()));
    try {
      const value = await look(reader);
      if (stands()) return value;
    } catch (error) {
      if (stands()) throw error;
    }
  }
}

/**
 * One try at a change: decide, lock the tasks to be written, and commit if their files are still as
 * they were read. Until it commits it waits for no lock, so it cannot deadlock: it throws `Busy`.
 */
export async function tryChange<Value>(
  folder: Folder,
  decide: Decide<Value>,
  { exclusive, onProgress }: ChangeOptions,
  lockedByOthers?: ReadonlySet<TaskId>,
): Promise<Decision<Value>> {
  const { layout, mirror } = folder;
  const look = async (reader: FileReader): Promise<Looked<Value>> => {
    const decision = await decide(reader);
    return { decision, reader, changes: decision.commit ? reader.changesOf(decision.commit) : [] };
  };
  // A refusal leaves no folder behind for a list that does not exist.
  if (exclusive && !existsSync(layout.folder)) {
    const { decision } = await readConsistently(folder, look);
    if (!decision.commit) return decision;
  }

  const locks = new Locks(layout);
  try {
    if (exclusive) {
      layout.prepare();
      await locks.takeList();
      await finishPendingIntent(folder, locks);
    } else if (existsSync(layout.intent)) {
      await tryToFinishIntent(folder);
    }
    for (let pass = 1; ; pass++) {
      const { decision, reader, changes } = await readConsistently(folder, look, {
        lockedByOthers,
        hasListLock: exclusive,
      });
      if (!decision.commit) return decision;
      if (!exclusive) layout.prepare();
      // A new task needs no lock of its own: nobody can change a file that is not there.
      const existing = changes.filter(({ before }) => before);
      await locks.takeTasks(idsOf(existing), idsOf(existing.filter(changesProgress)));
      mirror.catchUp();
      const unfinished = changes.find(({ id }) => mirror.intent?.patches.has(id));
      if (unfinished)
        throw new Busy(unfinished.id, "a change that another process has yet to finish");
      // A large change cannot keep other programs out, so in the end it merges their edits instead.
      const isCurrent = ({ id, before }: TaskChange): boolean =>
        pass > strictPasses && before && !locks.keepsOthersFrom(id)
          ? !mirror.changedSinceBegin.has(id)
          : reader.isCurrent(id);
      if (changes.every(isCurrent)) {
        await writeCommit({ layout, locks, changes, onProgress }, decision.commit);
        for (const { id } of changes) mirror.invalidate(id);
        return decision;
      }
      const taken = changes.find(({ id, before }) => !before && !reader.isCurrent(id));
      if (taken) {
        mirror.invalidate();
        throw new Busy("list", `a program that has written task #${taken.id} without the lock`);
      }
      // Lets the timers that keep the locks fresh run.
      await nextTurn();
    }
  } finally {
    await locks.release();
  }
}

function idsOf(changes: TaskChange[]): TaskId[] {
  return changes.map(({ id }) => id);
}

/** Whoever has the list's lock and finds an intent knows that its writer has stopped. */
async function finishPendingIntent({ layout, mirror }: Folder, locks: Locks): Promise<void> {
  mirror.catchUp();
  const { intent } = mirror;
  if (!intent) return;
  await locks.takeTasks([...intent.patches.keys()]);
  await finishIntent(layout, locks, intent);
  await locks.releaseTasks();
}

/** Finishes a dead writer's intent if the locks are free. A change to another task need not wait. */
async function tryToFinishIntent(folder: Folder): Promise<void> {
  const locks = new Locks(folder.layout);
  try {
    folder.layout.prepare();
    await locks.takeList();
    await finishPendingIntent(folder, locks);
  } catch (error) {
    if (!(error instanceof Busy)) throw error;
  } finally {
    await locks.release();
  }
}

import { TaskError, type TaskId } from "@tasks/core";
import type { Decision, Start, StoreReader } from "@tasks/core/store";
import type { Answer } from "./answer.js";
import type { PreparedCommit } from "./commit.js";
import type { Database, Line } from "./database.js";
import { Interruption } from "./errors.js";
import { prepareListCommit } from "./list-commit.js";
import { type Kind, lockAfter } from "./locks.js";
import { OwnClaims } from "./own-claims.js";
import { Reader, type Shared } from "./reader.js";
import { Take, type Taken } from "./take.js";
import { loneTaskOf, prepareTaskCommit } from "./task-commit.js";

export type Decide<Value> = (reader: StoreReader) => Promise<Decision<Value>>;

export type LookAtTaken<Value> = (reader: StoreReader, id: TaskId) => Promise<Value>;

/** Undefined when the run lost a race. */
type Run<Value> = (line: Line) => Promise<{ value: Value } | undefined>;

/**
 * Operations read without locks, and commit if what they read still stands. So a process that
 * stalls or is cut off holds nothing, except in the short time after it has lost its races.
 */
export class Operations {
  readonly #database: Database;
  readonly #shared: Shared;
  readonly #onCommit: () => void;
  readonly #ownClaims = new OwnClaims();
  readonly #underWay = new Set<Promise<unknown>>();
  #exclusiveQueue: Promise<unknown> = Promise.resolve();
  #lossesAtLastContact?: number;

  constructor(database: Database, shared: Shared, onCommit: () => void) {
    this.#database = database;
    this.#shared = shared;
    this.#onCommit = onCommit;
  }

  read<Value>(look: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    const decide: Decide<Value> = async (reader) => ({ value: await look(reader) });
    return this.#untilSettled("read", (line) =>
      decideOnOneState(new Reader(this.#shared, line), decide),
    );
  }

  change<Value>(decide: Decide<Value>, exclusive: boolean): Promise<Value> {
    // Our own exclusive changes take turns, as they would only make each other run again.
    const outcome = exclusive
      ? this.#exclusiveQueue.then(() => this.#change(decide, "list"))
      : this.#change(decide, "task");
    const end = this.#track(outcome);
    if (exclusive) this.#exclusiveQueue = end;
    return outcome;
  }

  takeReady<Value>(start: Start, look: LookAtTaken<Value>): Promise<Value | undefined> {
    const outcome = this.#takeReady(start, look);
    void this.#track(outcome);
    return outcome;
  }

  /** Resolves when the changes that are now under way have ended. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  #track(outcome: Promise<unknown>): Promise<unknown> {
    const forget = (): unknown => this.#underWay.delete(outcome);
    this.#underWay.add(outcome);
    return outcome.then(forget, forget);
  }

  async #takeReady<Value>(start: Start, look: LookAtTaken<Value>): Promise<Value | undefined> {
    const take = new Take(this.#shared, start);
    let taken: Taken | undefined;
    const run: Run<Value | undefined> = async (line) => {
      let answer: Answer | undefined;
      if (!taken) {
        taken = await take.send(line);
        if (!taken) return { value: undefined };
        this.#onCommit();
        answer = taken.answer;
      }
      const { id } = taken;
      const reader = new Reader(this.#shared, line, { answer });
      const outcome = await decideOnOneState(reader, async () => ({
        value: await look(reader, id),
      }));
      const row = reader.rows.get(id);
      if (outcome && row) this.#ownClaims.keep(row, reader);
      return outcome;
    };
    try {
      return await this.#untilSettled("read", run);
    } catch (error) {
      throw taken || take.isInDoubt ? withDoubt(error) : error;
    }
  }

  async #change<Value>(decide: Decide<Value>, kind: Kind): Promise<Value> {
    const { list, holder } = this.#shared;
    let sent: { commit: PreparedCommit; value: Value } | undefined;
    let isInDoubt = false;

    const send = async (commit: PreparedCommit, line: Line): Promise<boolean> => {
      try {
        const isMade = (await commit.send(line)) || (isInDoubt && (await commit.wasMade(line)));
        isInDoubt = false;
        return isMade;
      } catch (error) {
        isInDoubt ||= error instanceof Interruption;
        throw error;
      }
    };

    const run: Run<Value> = async (line) => {
      // A commit that got no reply is sent again, and not decided again.
      if (sent && (await send(sent.commit, line))) return sent;
      sent = undefined;

      const isRacing = kind === "task" && line === this.#database;
      const options = isRacing ? { makesOffers: true, recall: this.#ownClaims.take } : {};
      const reader = new Reader(this.#shared, line, options);
      const decision = await decideOnOneState(reader, decide);
      if (!decision?.commit) return decision;

      const preparation = { list, holder, commit: decision.commit, reader };
      const task = kind === "task" ? loneTaskOf(decision.commit) : undefined;
      const commit = task
        ? prepareTaskCommit(preparation, task)
        : await prepareListCommit(preparation, line);
      sent = { commit, value: decision.value };
      if (!(await send(commit, line))) sent = undefined;
      else if (commit.ownRow) this.#ownClaims.keep(commit.ownRow, reader);
      return sent;
    };

    try {
      const value = await this.#untilSettled(kind, run);
      if (sent) this.#onCommit();
      return value;
    } catch (error) {
      throw isInDoubt ? withDoubt(error) : error;
    }
  }

  /** Repeats `run` until it gives an outcome: at first with no lock, then with one. */
  #untilSettled<Value>(kind: Kind, run: Run<Value>): Promise<Value> {
    const database = this.#database;
    let races = 0;
    return database.persist(async (tries) => {
      if (this.#lossesAtLastContact !== database.losses) await this.#noteUptime();
      for (; ; races++) {
        const lock = lockAfter(races, kind, this.#shared.list);
        const outcome = await (lock ? database.transaction(lock, run, tries) : run(database));
        if (outcome) return outcome.value;
      }
    });
  }

  /** After a restart, holders' time runs from the first contact that anyone has with the server. */
  async #noteUptime(): Promise<void> {
    const { losses } = this.#database;
    await this.#database.run((sql) => sql`select tasks.note_uptime()`);
    this.#lossesAtLastContact = losses;
  }
}

function withDoubt(error: unknown): TaskError {
  const doubt = "The change was sent and may have been made: look before you repeat it.";
  return new TaskError("storage_failed", `${(error as Error).message} ${doubt}`);
}

/**
 * Undefined when the decision, or the refusal, rests on a state that never was. Rows from memory
 * are checked only by the commit of one task, so nothing else may rest on them.
 */
async function decideOnOneState<Value>(
  reader: Reader,
  decide: Decide<Value>,
): Promise<Decision<Value> | undefined> {
  let decision: Decision<Value>;
  try {
    decision = await decide(reader);
  } catch (error) {
    if (error instanceof Interruption) throw error;
    if (reader.recalled.length === 0 && (await reader.stands())) throw error;
    return undefined;
  }
  const isChecked =
    reader.recalled.length === 0 || (decision.commit && loneTaskOf(decision.commit));
  return isChecked && (await reader.stands()) ? decision : undefined;
}

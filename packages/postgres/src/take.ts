import { randomUUID } from "node:crypto";
import type { TaskId } from "@tasks/core";
import type { Start } from "@tasks/core/store";
import { type Answer, answerOf } from "./answer.js";
import { randomToken } from "./commit.js";
import type { Line } from "./database.js";
import { Interruption } from "./errors.js";
import type { Shared } from "./reader.js";
import { keyOf } from "./task-rows.js";

/** The task that was claimed, with its rows unless the reply that had them was lost. */
export interface Taken {
  id: TaskId;
  answer?: Answer;
}

/** One try at claiming a ready task in a single statement. */
export class Take {
  /** It was sent, and no reply has told what came of it. */
  isInDoubt = false;

  readonly #shared: Shared;
  readonly #start: Start;
  readonly #receipt = randomUUID();

  constructor(shared: Shared, start: Start) {
    this.#shared = shared;
    this.#start = start;
  }

  /** Safe to repeat: a repeat only finds out what the first sending did. */
  async send(line: Line): Promise<Taken | undefined> {
    const { localHolders } = this.#shared;
    if (!this.isInDoubt && localHolders.isStale) await localHolders.check(line);
    try {
      const taken = await (this.isInDoubt ? this.#settle(line) : this.#take(line));
      this.isInDoubt = false;
      return taken;
    } catch (error) {
      this.isInDoubt ||= error instanceof Interruption;
      throw error;
    }
  }

  async #take({ run }: Line): Promise<Taken | undefined> {
    const { list, holder, localHolders } = this.#shared;
    const { fields, entry } = this.#start;
    const dead = localHolders.dead.length > 0 ? localHolders.dead : null;
    const rows = await run(
      (sql) => sql`
        select * from tasks.take_ready(
          ${list}, ${keyOf(fields.owner)}, ${holder.name}, ${dead}::text[], ${randomToken()},
          ${this.#receipt}, ${JSON.stringify(fields)}, ${JSON.stringify(entry)}
        )`,
    );
    if (rows.length === 0) return undefined;
    const answer = answerOf(rows);
    return { id: answer.rows[0]?.id as TaskId, answer };
  }

  async #settle({ run }: Line): Promise<Taken | undefined> {
    const [outcome] = await run(
      (sql) => sql`select tasks.settle_take(${this.#shared.list}, ${this.#receipt}) as id`,
    );
    return outcome?.id ? { id: outcome.id } : undefined;
  }
}

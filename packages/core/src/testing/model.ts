import { expect, test } from "vitest";
import type { TaskList } from "../task-list.js";
import { getIds, type Harness } from "./harness.js";

/** The rules again, as plainly as they can be put, to check the real ones against. */
interface ModelTask {
  id: string;
  done: boolean;
  owner?: string;
  held: boolean;
  archived: boolean;
  priority: number;
  blockedBy: Set<string>;
  parent?: string;
}

class Model {
  readonly tasks: Map<string, ModelTask> = new Map();
  highestId = 0;

  all(): ModelTask[] {
    return [...this.tasks.values()];
  }

  getChildren({ id }: ModelTask): ModelTask[] {
    return this.all().filter(({ parent }) => parent === id);
  }

  getSelfAndAncestors(task: ModelTask): ModelTask[] {
    const parent = this.tasks.get(task.parent ?? "");
    return parent ? [task, ...this.getSelfAndAncestors(parent)] : [task];
  }

  canComplete(task: ModelTask): boolean {
    return this.isUnblocked(task) && this.getChildren(task).every(({ done }) => done);
  }

  isUnblocked({ blockedBy }: ModelTask): boolean {
    return [...blockedBy].every((id) => this.tasks.get(id)?.done);
  }

  ready(): ModelTask[] {
    return this.all()
      .filter((task) => !task.done && !task.owner && !task.archived && this.canComplete(task))
      .filter((task) =>
        this.getSelfAndAncestors(task).every((each) => !each.held && this.isUnblocked(each)),
      )
      .sort((a, b) => a.priority - b.priority || Number(a.id) - Number(b.id));
  }

  /** Whether, were all tasks open, some could never be finished. */
  hasDeadlock(): boolean {
    const finished = new Set<string>();
    for (let size = -1; size < finished.size; ) {
      size = finished.size;
      for (const task of this.all()) {
        const blockers = this.getSelfAndAncestors(task).flatMap(({ blockedBy }) => [...blockedBy]);
        const awaited = [...blockers, ...this.getChildren(task).map(({ id }) => id)];
        if (awaited.every((id) => finished.has(id))) finished.add(task.id);
      }
    }
    return finished.size < this.tasks.size;
  }
}

interface Turn {
  list: TaskList;
  model: Model;
  /** A working task and any other, both chosen at random. */
  task: ModelTask;
  other: ModelTask;
  random: (below: number) => number;
}

async function succeeds(call: Promise<unknown>, expected: boolean, code: string): Promise<boolean> {
  expect(
    await call.then(
      () => "ok",
      (error) => error.code ?? error,
    ),
  ).toBe(expected ? "ok" : code);
  return expected;
}

async function create({
  list,
  model,
  task,
  other,
  random,
}: Partial<Turn> & Pick<Turn, "list" | "model" | "random">): Promise<void> {
  const blockedBy = other && random(2) ? [other.id] : [];
  const fields = { priority: random(5), parent: random(4) ? undefined : task?.id };
  const id = String(model.highestId + 1);
  model.tasks.set(id, {
    id,
    done: false,
    held: false,
    archived: false,
    blockedBy: new Set(blockedBy),
    ...fields,
  });
  const creation = list.create({ subject: "x", blockedBy, ...fields });
  if (await succeeds(creation, !model.hasDeadlock(), "cycle"))
    expect((await creation).id).toBe(String(++model.highestId));
  else model.tasks.delete(id);
}

const moves: Record<string, (turn: Turn) => Promise<unknown>> = {
  create,
  createAgain: create,
  async link({ list, model, task, other }) {
    const was = new Set(task.blockedBy);
    task.blockedBy.add(other.id);
    const linking = list.update(task.id, { addBlockedBy: [other.id] });
    if (!(await succeeds(linking, !model.hasDeadlock(), "cycle"))) task.blockedBy = was;
  },
  async unlink({ list, task }) {
    const [blocker = "999"] = task.blockedBy;
    task.blockedBy.delete(blocker);
    await list.update(task.id, { removeBlockedBy: [blocker] });
  },
  async claim({ list, model }) {
    const [next] = model.ready();
    expect((await list.claim())?.id).toBe(next?.id);
    if (next) next.owner = list.agent;
  },
  async complete({ list, model, task }) {
    if (task.done) return;
    const wasReady = model.ready();
    const completion = list.update(task.id, { status: "completed", owner: "" });
    if (!(await succeeds(completion, model.canComplete(task), "blocked"))) return;
    Object.assign(task, { done: true, held: false, owner: undefined });
    const freed = model.ready().filter((each) => !wasReady.includes(each));
    expect((await completion).unblocked).toEqual(expect.arrayContaining(freed.map(({ id }) => id)));
  },
  async reopen({ list, task }) {
    await list.update(task.id, { status: "pending", owner: "" });
    Object.assign(task, { done: false, owner: undefined });
  },
  async hold({ list, task, random }) {
    Object.assign(task, { held: random(3) === 0, priority: random(5) });
    await list.update(task.id, { hold: task.held ? "wait" : "", priority: task.priority });
  },
  async remove({ list, model, other }) {
    await list.delete(other.id, { force: true });
    model.tasks.delete(other.id);
    for (const each of model.all()) {
      each.blockedBy.delete(other.id);
      if (each.parent === other.id) each.parent = undefined;
    }
  },
  async archive({ list, model, random }) {
    const everything = random(8) === 0;
    await (everything ? list.reset() : list.archive());
    for (const each of model.all()) each.archived ||= everything || each.done;
  },
  async restore({ list, other }) {
    await list.restore(other.id);
    other.archived = false;
  },
};

async function expectAgreement(list: TaskList, model: Model): Promise<void> {
  const tasks = [...(await list.list()).tasks, ...(await list.list({ archived: true })).tasks];
  const ids = (some: ModelTask[]): string[] => some.map(({ id }) => id);
  expect(tasks.sort((a, b) => Number(a.id) - Number(b.id))).toMatchObject(
    model.all().map((task) => ({
      id: task.id,
      status: task.done ? "completed" : task.owner ? "in_progress" : "pending",
      blockedBy: ids(model.all().filter(({ id }) => task.blockedBy.has(id))),
      blocks: ids(model.all().filter(({ blockedBy }) => blockedBy.has(task.id))),
      subtasks: ids(model.getChildren(task)),
    })),
  );
  expect(getIds(await list.ready())).toEqual(ids(model.ready()));
}

export function modelBehaviour(start: Harness): void {
  test.each([1, 2, 3, 4])("two connections agree with a plain model (seed %i)", async (seed) => {
    let state = seed * 7919;
    const random = (below: number): number => {
      state = (state * 48_271) % 2_147_483_647;
      return state % below;
    };
    const pick = <Item>(items: Item[]): Item | undefined => items[random(items.length || 1)];
    const { list, join } = await start();
    const lists = [list, await join("bob")];
    const model = new Model();
    for (let step = 0; step < 150; step++) {
      const task = pick(model.all().filter(({ archived }) => !archived));
      const turn = { list: pick(lists) as TaskList, model, task, other: pick(model.all()), random };
      await (task ? pick(Object.values(moves))?.(turn as Turn) : create(turn));
      await expectAgreement(pick(lists) as TaskList, model);
    }
    await expectAgreement(await join("newcomer"), model);
    expect(await list.doctor()).toEqual([]);
  });
}

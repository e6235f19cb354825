import { AsyncLocalStorage } from "node:async_hooks";
import { format } from "node:util";
import type { Fields, RunContext, RunType } from "../../base/run-type.js";
import type { BaseSpec, BaseState } from "../../base/state.js";
import { RunError, requireText } from "../../errors.js";

/** What is needed of one agent's handle on a task list. A `TaskList` of `@tasks/core` fits. */
export interface MemberList {
  inbox(): Promise<object[]>;
  releaseAll(): Promise<unknown[]>;
  close(): Promise<void>;
}

/** A message from one teammate to another. */
export interface TeamMessage {
  type: "message";
  from: string;
  text: string;
}

export interface Teammate<List extends MemberList = MemberList> {
  /** The run's id. */
  id: string;
  name: string;
  team: string;
  /** Aborted when the teammate is to stop. */
  signal: AbortSignal;
  /** The spec's list, under this teammate's name. Throws if the spec has none. */
  readonly list: List;
  /** Takes its unread messages: those of other teammates, then those of the list. */
  inbox(): Promise<(TeamMessage | Awaited<ReturnType<List["inbox"]>>[number])[]>;
  /** Leaves a message for a running teammate of the same team. */
  send(to: string, text: string): void;
  /** Appends a line to the run's output, formatted as by `console.log`. */
  log(...values: unknown[]): void;
}

export interface TeammateSpec<List extends MemberList = MemberList> extends BaseSpec {
  type: "in_process_teammate";
  name: string;
  /** Default: `default`. */
  team?: string;
  list?: { as(name: string): List };
  /** Text that it resolves with becomes the run's `result`. */
  work(teammate: Teammate<List>): Promise<unknown>;
}

export interface TeammateState extends BaseState {
  type: "in_process_teammate";
  name: string;
  team: string;
  /** How many unfinished tasks it held when it ended. */
  releasedCount?: number;
}

declare module "../../base/state.js" {
  interface RunTypes {
    in_process_teammate: { spec: TeammateSpec; state: TeammateState };
  }
}

let current: AsyncLocalStorage<Teammate> | undefined;

/** The teammate that the calling code runs in, at any depth of calls and awaits. */
export function currentTeammate(): Teammate | undefined {
  return current?.getStore();
}

export function createTeammateType(): RunType<TeammateSpec, TeammateState> {
  const mailboxes = new Map<string, TeamMessage[]>();
  const getAddress = (team: string, name: string): string => JSON.stringify([team, name]);

  async function runTeammate(
    spec: TeammateSpec,
    run: RunContext<TeammateState>,
    list?: MemberList,
  ): Promise<Fields<TeammateState>> {
    const { id, name, team } = run.state;
    const mailbox: TeamMessage[] = [];
    const teammate: Teammate = {
      id,
      name,
      team,
      signal: run.signal,
      get list(): MemberList {
        if (list) return list;
        throw new RunError("invalid_input", `Teammate ${name} was started with no list.`);
      },
      async inbox() {
        const fromList = (await list?.inbox()) ?? [];
        return [...mailbox.splice(0), ...fromList];
      },
      send(to, text) {
        const theirs = mailboxes.get(getAddress(team, to));
        if (!theirs) throw new RunError("not_found", `Team ${team} has no running teammate ${to}.`);
        theirs.push({ type: "message", from: name, text });
      },
      log: (...values) => run.write(`${format(...values)}\n`),
    };
    mailboxes.set(getAddress(team, name), mailbox);
    current ??= new AsyncLocalStorage();
    try {
      const result = await current.run(teammate, () => spec.work(teammate));
      return typeof result === "string" ? { result } : {};
    } finally {
      try {
        if (list) run.update({ releasedCount: (await list.releaseAll()).length });
      } finally {
        mailboxes.delete(getAddress(team, name));
        await list?.close();
      }
    }
  }

  return {
    letter: "t",

    describe({ name, team = "default", work }) {
      if (typeof work !== "function") {
        throw new RunError("invalid_input", "A teammate needs a function to run, as `work`.");
      }
      return { description: requireText(name, "The teammate's name"), name, team };
    },

    async start(spec, run) {
      const { name, team } = run.state;
      // With two teammates of one name, the first to end would release the tasks of both.
      if (mailboxes.has(getAddress(team, name)))
        throw new Error(`Team ${team} already has a ${name}`);
      return { ended: runTeammate(spec, run, spec.list?.as(name)) };
    },
  };
}

import assert from "node:assert/strict";
import type { Task, Verdict } from "@tasks/core";
import { expect, test } from "vitest";
import type {
  JobEvent,
  Rules,
  Situation,
  Suspension,
  TaskState,
  Transition,
} from "../src/job/events.js";
import {
  type ActiveJob,
  type Failure,
  getRun,
  getTestChange,
  type Job,
  type Turn,
} from "../src/job/job.js";
import { mayLand } from "../src/job/next-phase.js";
import { reduce } from "../src/job/reducer.js";
import { readJob, toStoredJob } from "../src/job/stored-job.js";
import { seeded } from "./random.js";

const failure = (kind: Failure["kind"]): Failure => ({ kind, cause: kind });
const usage = { inputTokens: 1, outputTokens: 0 };
const commit = (version: number) => version.toString(16).padStart(40, "0");
const suspensions: Suspension[] = [
  { kind: "interrupted", reason: "Ctrl-C" },
  { kind: "blocked", reason: "#2" },
  { kind: "on_hold", reason: "Later" },
  { kind: "question" },
  { kind: "no_more_turns", reason: "Budget" },
];
const badTurns: Turn[] = [
  { kind: "failed", failure: failure("execute") },
  { kind: "unconfirmed", message: "Which port?" },
  { kind: "silent", failure: failure("execute") },
  { kind: "limited", failure: failure("execute") },
  { kind: "session_lost", failure: failure("execute") },
  { kind: "interrupted", atCap: true },
];
const newJob: ActiveJob = {
  ...{ phase: "workspace", start: "keep", promptData: {}, attempt: 1, counters: {} },
  ...{ nonce: "n", place: {}, endedAttempts: [] },
};

/** One task, with a model of its files, its branch and its agent. Steps and people act at random. */
class World {
  random: ReturnType<typeof seeded>;
  rules: Rules;
  task: Omit<TaskState, "runCount"> = { isParent: false, isCompleted: false };
  job: Job = newJob;
  stored: Job = newJob;
  verdict: Verdict | undefined;
  now = 0;
  pausedUntil: number | undefined;
  /** Each turn makes a new version of the files. */
  files = 0;
  saved = new Set([0]);
  declaredDone = new Set<number>();
  signedOff = new Set<string | undefined>();
  approved = new Set<string | undefined>();
  runs = new Map<string, Turn | undefined>();
  /** By commit that the guard let through: whether the earlier tests fail on it. */
  failsEarlierTests = new Map<string | undefined, boolean>();
  landed: string | undefined;
  hasProblem = false;
  needs = { approval: false, review: false };
  stepsWithoutProgress = 0;

  constructor(
    seed: number,
    readonly seen: Set<string>,
  ) {
    this.random = seeded(seed);
    const { chance, int } = this.random;
    const [isIsolated, isAgent] = [chance(0.8), chance(0.7)];
    this.rules = {
      ...{
        retries: int(0, 2),
        isIsolated,
        isAgent,
        hasPrepare: chance(0.5),
        isReadOnly: isAgent && chance(0.1),
      },
      ...{ hasReviewer: isIsolated && chance(0.3), asksForApproval: isIsolated && chance(0.2) },
    };
    this.task.isParent = chance(0.1);
    this.rules.testChanges = this.random.pick([undefined, "review", "ask", "report"] as const);
  }

  dispatch(event: JobEvent): Transition {
    const agent = {
      key: "a",
      pausedUntil: (this.pausedUntil ?? 0) > this.now ? this.pausedUntil : undefined,
    };
    const situation: Situation = {
      ...{ ...this.rules, ...this.task, now: this.now, runCount: this.runs.size },
      agents: {
        execute: { ...agent, lastSuccessAt: this.now },
        review: { ...agent, lastSuccessAt: this.now },
      },
    };
    const next = reduce(structuredClone(this.job as ActiveJob), event, situation);
    this.job = next.job;
    this.seen.add(event.kind).add(`effect ${next.effect?.kind}`);
    return next;
  }

  /** Through the real schema, so that a field which the reducer sets and the schema lacks is lost here too. */
  store() {
    const job = toStoredJob(this.job);
    this.stored =
      readJob({ job } as Task) ?? assert.fail(`it cannot be read: ${JSON.stringify(job)}`);
    const hasWork =
      this.rules.isIsolated && this.job.phase !== "done" && !this.saved.has(this.files);
    assert(job.hasWork || !hasWork, "anybody could complete it, and leave its work");
    this.verdict = undefined;
    if (this.job.phase === "done") return;
    this.needs.approval ||= this.rules.asksForApproval;
    this.needs.review ||= this.rules.hasReviewer;
  }

  assertSaved() {
    assert(!this.rules.isIsolated || this.saved.has(this.files), "work would be lost");
  }

  startRun(kind: "turn_started" | "review_started", turn?: Turn) {
    const run = `run${this.runs.size}`;
    this.runs.set(run, turn);
    this.dispatch({
      kind,
      run,
      seen: undefined,
      newSession: this.rules.isAgent ? { agent: "a" } : undefined,
    });
    this.store();
  }

  step(job: ActiveJob): JobEvent {
    const { chance, pick } = this.random;
    const { isAgent, isIsolated, hasReviewer } = this.rules;
    if (chance(0.03)) return { kind: "error", cause: "git", isTransient: chance(0.7) };
    const work = isIsolated ? { base: commit(0), head: commit(this.files) } : undefined;
    const mayLoseWorkspace =
      isIsolated && /workspace|prepare|execute/.test(job.phase) && !getRun(job);
    if (mayLoseWorkspace && chance(0.02)) return { kind: "workspace_lost" };
    switch (job.phase) {
      case "workspace": {
        this.assertSaved();
        if (chance(0.03))
          return chance(0.5)
            ? { kind: "ancestor_running" }
            : { kind: "blockers_missing", reason: "#1" };
        // A parent's work has landed with its subtasks.
        if (job.start === "restart" || job.isDone)
          Object.assign(this, { files: 0, hasProblem: false });
        const conflicts = isAgent && job.start === "merge" && chance(0.3) ? ["a"] : [];
        return {
          kind: "workspace_ready",
          needsPrepare: chance(0.5),
          ...(work && { workspace: "w", merge: { conflicts, onto: commit(0) } }),
          work: work && { ...job.work, ...work, head: commit(this.files) },
        };
      }
      case "prepare":
        if (!chance(job.counters.prepares ? 0.7 : 0.1)) return { kind: "prepared" };
        return {
          ...{ kind: "prepare_failed", failure: failure("prepare"), hasPassedBefore: chance(0.5) },
          passesWithoutWork: isIsolated && this.files > 0 && chance(0.7),
        };
      case "execute": {
        if (job.run)
          return { kind: "executed", turn: this.runs.get(job.run) as Turn, usage, sessionId: "s" };
        if (isIsolated && chance(0.03)) return { kind: "unprepared" };
        assert(this.landed === undefined, "work that has landed is done again");
        assert((this.pausedUntil ?? 0) <= this.now, "a paused agent is started");
        const turn: Turn = chance(0.6)
          ? { kind: "done", result: "" }
          : pick(isAgent ? badTurns : badTurns.slice(0, 1));
        this.task.unseen = undefined;
        this.startRun("turn_started", turn);
        this.files = this.runs.size;
        if (turn.kind === "done") this.declaredDone.add(this.files);
        if (chance(0.05)) this.task.unseen = "question";
        return { kind: "executed", turn, usage, sessionId: "s" };
      }
      case "commit":
        this.saved.add(this.files);
        this.hasProblem = chance(0.1);
        return {
          kind: "committed",
          work: work ?? assert.fail(),
          failure: this.hasProblem ? failure("workspace") : undefined,
        };
      case "guard": {
        if (chance(0.1)) return { kind: "failed", failure: failure("content") };
        const head = job.work?.head;
        const fails = this.failsEarlierTests.get(head) ?? chance(0.3);
        this.failsEarlierTests.set(head, fails);
        const earlierTests = fails ? "failed" : "passed";
        const testChange = { files: [], fileCount: 1, earlierTests } as const;
        return { kind: "guarded", testChange: fails || chance(0.3) ? testChange : undefined };
      }
      case "review": {
        if (job.run) return { kind: "reviewed", outcome: { kind: "interrupted" }, usage };
        assert(hasReviewer || this.getJudge(job) === "review", "a review is started for nothing");
        this.startRun("review_started");
        const kind = pick(["approved", "approved", "objected", "no_verdict", "limited"] as const);
        if (kind === "approved") this.signedOff.add(job.work?.head);
        return {
          kind: "reviewed",
          outcome: { kind, text: "", failure: failure("execute") },
          usage,
        };
      }
      default:
        return this.checkAndLand(job);
    }
  }

  /** What the rules ask for the job's latest work, if its change to the tests needs a verdict. */
  getJudge({ work }: Job) {
    const { isAgent, testChanges = "review" } = this.rules;
    const needsVerdict = isAgent && testChanges !== "report";
    return needsVerdict && this.failsEarlierTests.get(work?.head) ? testChanges : undefined;
  }

  checkAndLand(job: Extract<ActiveJob, { phase: "queued" | "check" }>): JobEvent {
    const { chance, pick } = this.random;
    const { isIsolated, isReadOnly } = this.rules;
    if (job.mayHaveLanded)
      return this.landed === undefined ? { kind: "not_landed" } : { kind: "landed" };
    assert(this.landed === undefined, "it would land twice");
    const isBare = this.task.isParent && (this.files === 0 || !isIsolated);
    assert(
      isBare || this.declaredDone.has(this.files) || this.task.isCompleted,
      "work that nobody called done is about to land",
    );
    assert(!this.hasProblem, "a backup is about to land");
    assert(isBare || !(isIsolated && isReadOnly), "work that was not permitted is about to land");
    assert(this.task.unseen !== "question" || this.task.isParent, "an answer would be lost");
    assert(!isIsolated || job.work?.head === commit(this.files), "it is not the latest work");
    if (chance(0.5)) this.dispatch({ kind: "check_started" });
    if (chance(0.3)) return { kind: "failed", failure: failure(pick(["check", "hook"] as const)) };
    if (!isIsolated) return { kind: "landed" };
    if (chance(0.2)) {
      this.stepsWithoutProgress = 0;
      const onto = commit(1000 + this.runs.size);
      return chance(0.7)
        ? { kind: "conflicted", files: ["a"], onto }
        : { kind: "failed_together", failure: failure("check"), onto };
    }
    const { head } = job.work ?? {};
    assert(this.files === 0 || this.failsEarlierTests.has(head), "it has not passed the guard");
    const judge = this.getJudge(job);
    if (!mayLand(job)) {
      assert(judge || job.approval, "work is held up that needs nobody's approval");
      return { kind: "passed" };
    }
    assert(
      !judge || this.approved.has(head) || (judge === "review" && this.signedOff.has(head)),
      "a change to the tests is about to land with no verdict",
    );
    assert(
      isBare || !this.needs.approval || this.approved.has(head),
      "unapproved work is about to land",
    );
    assert(
      isBare || !this.needs.review || this.signedOff.has(head) || this.approved.has(head),
      "unreviewed work is about to land",
    );
    assert.deepEqual(this.stored.work?.head, head, "a crash would not find this landing");
    this.landed = head;
    return { kind: "landed" };
  }

  /** Plays one claim. True if the task was completed. */
  claim(): boolean {
    const { chance, pick } = this.random;
    this.job = this.stored;
    this.stepsWithoutProgress = 0;
    this.pausedUntil = undefined;
    let event: JobEvent = { kind: "claimed", verdict: this.verdict };
    for (;;) {
      assert(++this.stepsWithoutProgress < 400, "it spins");
      this.now++;
      this.task.suspension =
        chance(0.04) && this.landed === undefined ? pick(suspensions) : undefined;
      this.task.isCompleted ||= chance(0.002);
      if (this.task.isCompleted)
        Object.assign(this.task, { suspension: undefined, unseen: undefined });
      const { job, effect, mustBeStored } = this.dispatch(event);
      if (mustBeStored || (effect && effect.kind !== "sleep" && effect.kind !== "decline"))
        this.store();
      assert(job.attempt <= this.rules.retries + 1, "it has too many tries");
      switch (effect?.kind) {
        case "complete":
          assert(
            event.kind === "landed" || this.task.isCompleted,
            "it is completed without landing",
          );
          assert(
            !this.failsEarlierTests.get(job.work?.head) ||
              getTestChange(this.stored) ||
              !this.landed,
            "a change to the tests is not reported",
          );
          assert.equal(job.phase === "done" && job.hasLanded, event.kind === "landed");
          assert.equal(
            job.usage?.inputTokens ?? 0,
            this.runs.size,
            "a run is counted twice, or not at all",
          );
          return true;
        case "wait":
          if (effect.for === "review") {
            this.verdict = { approved: chance(0.7), head: job.work?.head, by: "alice" };
            if (this.verdict.approved) this.approved.add(job.work?.head);
          }
          return this.assertSaved() ?? false;
        case "fail":
        case "release":
        case "decline":
          if (event.kind !== "error") this.assertSaved();
          return false;
        case "pause_agent":
          this.pausedUntil = effect.resetsAt ?? this.now + 10;
          break;
        case "wait_for_agent":
          if (chance(0.8)) this.now = effect.until;
          break;
      }
      event = effect ? { kind: "skipped" } : this.step(job as ActiveJob);
      if (chance(0.05)) return false;
      if (chance(0.02) && this.landed === undefined)
        this.task.unseen ??= pick(["from_person", "from_agent"] as const);
    }
  }

  play() {
    const { chance } = this.random;
    for (let claims = 0; !this.claim(); claims++) {
      assert(claims < 300, "it never finishes");
      // A later worker may have other options.
      if (chance(0.3)) this.rules.asksForApproval = false;
      if (chance(0.3) && this.landed === undefined)
        this.rules.hasReviewer = this.rules.isIsolated && chance(0.3);
      if (chance(0.3)) this.rules.isReadOnly = false;
    }
  }
}

test("in any order of events, only work that is done lands, once, and none is lost", () => {
  const seen = new Set<string>();
  for (let seed = 1; seed <= 5000; seed++)
    expect(() => new World(seed, seen).play(), `seed ${seed}`).not.toThrow();
  const events = `claimed skipped error failed ancestor_running blockers_missing workspace_ready workspace_lost prepared
    turn_started executed committed guarded review_started reviewed check_started not_landed conflicted failed_together passed landed`;
  const effects = "retry sleep pause_agent wait_for_agent complete fail release wait decline";
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...events.split(/\s+/),
      ...effects.split(" ").map((kind) => `effect ${kind}`),
    ]),
  );
}, 300_000);

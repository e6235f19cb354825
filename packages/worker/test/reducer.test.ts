import assert from "node:assert/strict";
import { expect, test } from "vitest";
import type { Effect, JobEvent, Situation, Suspension } from "../src/job/events.js";
import type { Failure, Job, Turn } from "../src/job/job.js";
import { mayLand } from "../src/job/next-phase.js";
import { newJob, reduce } from "../src/job/reducer.js";
import { seeded } from "./random.js";

const failure = (kind: Failure["kind"]): Failure => ({ kind, cause: kind });
const usage = { inputTokens: 1, outputTokens: 0 };
const suspensions: Suspension[] = [
  { kind: "interrupted", reason: "Ctrl-C" },
  { kind: "blocked", reason: "#2" },
  { kind: "held", reason: "Later" },
  { kind: "question" },
  { kind: "no_more_turns", reason: "Budget" },
];
const badTurns: Turn[] = [
  { kind: "unconfirmed", message: "Which port?" },
  { kind: "failed", failure: failure("execute") },
  { kind: "silent", failure: failure("execute") },
  { kind: "paused", until: 1, othersSucceeded: true, failure: failure("execute") },
];

/**
 * Plays one task through random outcomes, crashes and interruptions, with a model of the files and
 * the branch beside it. The runner's rule for when a job is stored is part of the model.
 */
function play(seed: number, seen: Set<string>) {
  const { chance, pick, int } = seeded(seed);
  const isIsolated = chance(0.8);
  const rules = {
    ...{ now: 0, retries: int(0, 2), isIsolated, isAgent: chance(0.7), hasPrepare: chance(0.5) },
    ...{ hasReviewer: isIsolated && chance(0.2), asksForApproval: isIsolated && chance(0.2) },
    ...{ isReadOnly: false, isParent: false, isCompleted: false, hasUnseenUpdates: false },
  };
  const needsApproval = rules.asksForApproval;
  const world = {
    /** Each turn makes a new version of the files. */
    files: 0,
    saved: new Set([0]),
    declaredDone: new Set<number>(),
    approved: new Set<string | undefined>(),
    runs: new Map<string, Turn>(),
    landed: undefined as string | undefined,
    hasProblem: false,
    turnsWithoutProgress: 0,
  };
  let stored: Job = newJob;
  let job = stored;
  const dispatch = (event: JobEvent, suspension?: Suspension): Effect | undefined => {
    const situation: Situation = {
      ...rules,
      suspension,
      hasUnseenUpdates: world.landed === undefined && chance(0.05),
    };
    const next = reduce(structuredClone(job), event, situation);
    job = next.job;
    seen.add(`${event.kind}`).add(`${next.effect?.kind}`);
    return next.effect;
  };
  const startRun = (turn: Turn): string => {
    const run = `run${world.runs.size}`;
    dispatch({ kind: "run_started", run });
    stored = job;
    world.runs.set(run, turn);
    return run;
  };
  const assertNothingUnsaved = () =>
    assert(!isIsolated || world.saved.has(world.files), "work would be lost");

  function step(): JobEvent {
    if (chance(0.03)) return { kind: "failed", failure: failure("error") };
    switch (job.phase) {
      case "workspace": {
        assertNothingUnsaved();
        const conflicts = rules.isAgent && job.sync && chance(0.3) ? ["a"] : [];
        if (job.restart) world.files = 0;
        return {
          kind: "workspace_ready",
          workspace: "w",
          base: "0",
          head: `${world.files}`,
          needsPrepare: chance(0.5),
          conflicts,
        };
      }
      case "prepare":
        return chance(0.1) ? { kind: "failed", failure: failure("prepare") } : { kind: "prepared" };
      case "execute": {
        if (job.run) return { kind: "executed", turn: world.runs.get(job.run) as Turn, usage };
        assert(world.landed === undefined, "work that has landed is done again");
        assert(++world.turnsWithoutProgress < 40, "it spends without end");
        const bad = pick(rules.isAgent ? badTurns : badTurns.slice(1, 2));
        const turn: Turn = chance(0.6) ? { kind: "done", result: "" } : bad;
        startRun(turn);
        world.files = world.runs.size;
        if (turn.kind === "done") world.declaredDone.add(world.files);
        return { kind: "executed", turn, usage, sessionId: "s" };
      }
      case "commit": {
        world.saved.add(world.files);
        const problem =
          chance(0.1) && world.landed === undefined ? failure("workspace") : undefined;
        world.hasProblem = problem !== undefined;
        return {
          kind: "committed",
          base: "0",
          head: `${world.files}`,
          ignored: [],
          failure: problem,
        };
      }
      case "review":
        return {
          kind: "reviewed",
          verdict: pick(["approved", "approved", "objected", "none"] as const),
          text: "",
        };
      default:
        return checkAndLand();
    }
  }

  function checkAndLand(): JobEvent {
    if (world.landed !== undefined) return { kind: "landed", commit: world.landed };
    assert(world.declaredDone.has(world.files), "work that nobody called done is about to land");
    assert(!world.hasProblem, "a backup is about to land");
    assert(!isIsolated || job.head === `${world.files}`, "it is not the latest work");
    if (chance(0.3)) return { kind: "failed", failure: failure(pick(["check", "hook"] as const)) };
    if (!isIsolated) return { kind: "landed" };
    if (chance(0.2)) {
      world.turnsWithoutProgress = 0;
      return chance(0.8) ? { kind: "conflicted", files: ["a"] } : { kind: "outdated" };
    }
    if (!mayLand(job)) return { kind: "passed" };
    assert(!needsApproval || world.approved.has(job.head), "unapproved work is about to land");
    world.landed = job.head;
    return { kind: "landed", commit: job.head };
  }

  for (let claims = 0; claims < 200; claims++) {
    job = stored;
    world.turnsWithoutProgress = 0;
    let event: JobEvent = { kind: "claimed" };
    for (let steps = 0; ; steps++) {
      assert(steps < 1000, "it loops");
      if (steps > 0 && chance(0.05)) break;
      const effect = dispatch(event, chance(0.04) ? pick(suspensions) : undefined);
      if (effect || job.phase === "commit" || job.phase === "queued") stored = job;
      assert(job.attempt <= rules.retries + 1, "it has too many tries");
      if (effect?.kind === "complete") {
        assert(event.kind === "landed", "it is completed without landing");
        assert.equal(
          job.usage?.inputTokens,
          world.runs.size,
          "a run is counted twice, or not at all",
        );
        return;
      }
      if (effect?.kind === "wait" && effect.for === "review") {
        const approved = chance(0.7);
        if (approved) world.approved.add(job.head);
        stored = { ...job, verdict: { approved, head: job.head, by: "alice" } };
      }
      if (effect?.kind === "wait" || effect?.kind === "release" || effect?.kind === "fail") {
        if (!(effect.kind === "fail" && effect.failure.kind === "error")) assertNothingUnsaved();
        break;
      }
      event = effect ? { kind: "skipped" } : step();
    }
    // A later worker may be started without --review.
    if (stored !== newJob && chance(0.3)) rules.asksForApproval = false;
  }
  assert.fail("it never finishes");
}

test("in any order of events, only work that is done lands, once, and none is lost", () => {
  const seen = new Set<string>();
  for (let seed = 1; seed <= 5000; seed++)
    expect(() => play(seed, seen), `seed ${seed}`).not.toThrow();
  const reached = [
    "conflicted",
    "outdated",
    "passed",
    "reviewed",
    "retry",
    "pause",
    "wait",
    "release",
    "fail",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(reached));
});

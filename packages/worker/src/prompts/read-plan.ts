import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import {
  clip,
  openTaskList,
  type PlannedTask,
  singleLine,
  type Task,
  type TaskRef,
} from "@tasks/core";
import * as z from "zod/mini";
import { getMessage, hasCode } from "../errors.js";

const maxTasks = 500;

/** A plan that is valid, and is not stored. */
export interface Proposal {
  /** A few words for the whole plan. */
  title?: string;
  /** What the agent decided where the goal left it open. */
  assumptions: string[];
  /** To store it, pass this to `list.plan`. */
  plan: PlannedTask[];
  /** The tasks as they would be on an empty list. */
  preview: Task[];
}

const reference = z.pipe(z.union([z.string(), z.number()]), z.transform(String));

// Labels are left out, because a label selects a profile, and with it commands and permissions.
const plannedTask = z.strictObject({
  key: z.optional(reference),
  subject: z.string(),
  description: z.optional(z.string()),
  blockedBy: z.optional(z.array(reference)),
  parent: z.optional(reference),
  priority: z.optional(z.number()),
});

const proposal = z.object({
  title: z.optional(z.string()),
  assumptions: z.optional(z.array(z.string())),
  tasks: z.array(plannedTask),
});

/** The plan in an agent's answer, or what is wrong with it in words for that agent. */
export async function readPlan(answer: string): Promise<Proposal | { problem: string }> {
  // A JSON string holds no line break, so no line inside the plan can look like a fence.
  const blocks = [...answer.matchAll(/^[ \t]*```(\w*)[ \t]*\r?\n(.*?)^[ \t]*```/gms)];
  const block = blocks.findLast(([, language = ""]) => /^(?:json)?$/i.test(language));
  let value: unknown;
  try {
    value = JSON.parse(block?.[2] ?? answer);
  } catch (error) {
    return {
      problem: block
        ? `Its JSON is invalid: ${getMessage(error)}.`
        : "The answer has no JSON code block.",
    };
  }
  const { data, error } = proposal.safeParse(Array.isArray(value) ? { tasks: value } : value);
  if (!data) return { problem: error.issues.slice(0, 10).map(describeIssue).join(" ") };
  const { tasks: plan, assumptions = [] } = data;
  const title = clip(singleLine(data.title ?? "").trim(), 200) || undefined;
  if (plan.length === 0 || plan.length > maxTasks)
    return { problem: `It has ${plan.length} tasks, and must have from 1 to ${maxTasks}.` };

  const keys = new Set(plan.map(({ key }) => key));
  const unknown = plan
    .flatMap(({ blockedBy = [], parent = [] }) => blockedBy.concat(parent))
    .find((key) => !keys.has(key));
  if (unknown !== undefined) return { problem: `No task has the key ${JSON.stringify(unknown)}.` };
  const preview = await previewPlan(plan);
  return "problem" in preview ? preview : { title, assumptions, plan, preview };
}

/** Puts the top-level tasks under `parent`. Their keys get a prefix, so that none can be taken for it. */
export function nestUnder(parent: TaskRef, tasks: PlannedTask[]): PlannedTask[] {
  const rename = (key: TaskRef): string => `task ${key}`;
  return tasks.map((task) => ({
    ...task,
    key: task.key === undefined ? undefined : rename(task.key),
    blockedBy: task.blockedBy?.map(rename),
    parent: task.parent === undefined ? parent : rename(task.parent),
  }));
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const [part, index, ...field] = issue.path;
  if (part === "title") return '"title" must be a string.';
  if (part === "assumptions") return '"assumptions" must be an array of strings.';
  if (index === undefined) return 'It must be an object with an array of "tasks".';
  const place = `Task ${Number(index) + 1}`;
  if (issue.code === "unrecognized_keys")
    return `${place} has fields that a plan cannot set: ${issue.keys.join(", ")}.`;
  const expected = "expected" in issue ? issue.expected : "string";
  return field.length > 0
    ? `${place}: "${field.join(".")}" must be a JSON ${expected}.`
    : `${place} must be an object.`;
}

/** Creates the tasks on a throwaway list, so that the list's own rules judge the graph. */
async function previewPlan(plan: PlannedTask[]): Promise<Task[] | { problem: string }> {
  const dir = await mkdtemp(path.join(tmpdir(), "tasks-plan-"));
  try {
    const list = await openTaskList({ dir, list: "preview", env: {}, oneShot: true });
    return await list.plan(plan).finally(() => list.close());
  } catch (error) {
    if (hasCode(error, "invalid_input", "cycle", "limit_exceeded"))
      return { problem: error.message };
    throw error;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

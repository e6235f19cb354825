import { agentPresets, type PresetName } from "@tasks/agents";
import { parseDuration, suggestion } from "@tasks/core";
import * as z from "zod";

// Each schema's `error` completes the sentence `"key" takes …`. Its description is the help that an
// editor shows for the key, and that `tasks work --help` shows for the flag.

const text = z.string({ error: "a string" });

/** A switch that is off is the same as one that is absent. */
const onOff = z.boolean({ error: "true or false" }).transform((isOn) => isOn || undefined);

const duration = z.string({ error: 'a string such as "20m"' }).transform((input, context) => {
  const milliseconds = parseDuration(input);
  if (milliseconds !== undefined) return milliseconds;
  const message = "a duration such as 500ms, 30s, 10m or 1h30m";
  context.issues.push({ code: "custom", input, message });
  return z.NEVER;
});

function count(minimum: number): z.ZodNumber {
  return z.int({ error: "a whole number" }).min(minimum, `a whole number from ${minimum} up`);
}

/** One of the choices, in any letter case and with `-` for `_`. */
function choice<const Choice extends string>(
  choices: readonly Choice[],
): z.ZodType<Choice, string> {
  const normalize = (word: string): string => word.toLowerCase().replaceAll("-", "_");
  return text.meta({ enum: [...choices] }).transform((input, context) => {
    const found = choices.find((each) => normalize(each) === normalize(input));
    if (found !== undefined) return found;
    const params = { hint: suggestion(input, choices) };
    context.issues.push({ code: "custom", input, message: `one of ${choices.join(", ")}`, params });
    return z.NEVER;
  });
}

function list<Item extends z.ZodType>(item: Item, example: string): z.ZodArray<Item> {
  return z.array(item, { error: `an array such as ["${example}"]` });
}

const pattern = text.regex(/^[^!]/, 'a pattern that is not empty and does not start with "!"');
const agentName = choice(Object.keys(agentPresets) as PresetName[]);
const toolKind = choice([
  "edit",
  "delete",
  "move",
  "execute",
  "fetch",
  "switch_mode",
  "other",
  "all",
]);

const profileShape = {
  agent: agentName.describe("Use this agent"),
  model: text.describe("The model that --agent uses"),
  allow: list(toolKind, "edit").describe("What the agent may do beyond reading"),
  acp: text.describe("Use the ACP agent that this command starts"),
  agentArg: list(text, "--flag").describe("An argument for the agent, as --agent-arg=--model=opus"),
  run: text.describe("Run this shell command on each task"),
  check: text.describe("Complete a task only if this passes"),
};

const profileSchema = z.strictObject(profileShape, { error: "an object" }).partial();

const name = text.min(1, "a string that is not empty");
const openingsSchema = z
  .strictObject({
    read: list(name, "~/data"),
    write: list(name, "~/data"),
    env: list(name, "GH_TOKEN"),
  })
  .partial();
const stepExample = '{ "run", "inputs", "outputs" }';
const declaredStep = z.strictObject({
  run: text,
  inputs: list(text, "fonts.lock"),
  outputs: list(text, "fonts"),
});

const shape = {
  ...profileShape,
  jobs: count(1).describe("How many tasks run in parallel (default: 1)"),
  prepare: z
    .union(
      [text, z.array(z.union([text, declaredStep], { error: `a command, or ${stepExample}` }))],
      { error: "a command, or an array of steps" },
    )
    .transform((steps) => (typeof steps === "string" ? [steps] : steps))
    .describe("Set up each workspace with this (default: the lockfile's install)"),
  cacheDirs: list(text, "target").describe("Build folders that one check leaves for the next"),
  installCacheGb: z
    .number({ error: "a number" })
    .positive("a number above 0")
    .describe("The size limit of the install cache (default: 10)"),
  retries: count(0).describe("More tries after a failure (default: 1)"),
  checkJobs: count(1).describe("How many checks run in parallel (default: -j)"),
  batch: count(1).describe("Check up to N waiting tasks in one run (default: 1)"),
  keepGoing: onOff.describe("Do not stop after repeated immediate failures"),
  worktree: onOff.describe("Give each task a workspace (default: for agents)"),
  noWorktree: onOff.describe("Work in this folder"),
  branch: text.describe("Land all work on this branch (default: the plan's, or tasks/LIST)"),
  remote: text.describe("Keep that branch on this git remote, for several machines"),
  ignoreMissingCommits: onOff.describe("Start a task even if its blockers' commits are not here"),
  sandbox: z
    .union([z.boolean(), openingsSchema], {
      error: 'true, false or an object such as { "read": ["~/data"] }',
    })
    .describe("Confine every step, and what to open (default: on for agents with workspaces)"),
  budget: z
    .number({ error: "a number" })
    .positive("an amount in US dollars, such as 20 or 2.50")
    .describe("Stop after spending this much"),
  maxTokens: count(1).describe("Stop after this many tokens"),
  maxTasks: count(1).describe("Take at most this many tasks"),
  timeout: duration.describe("Fail a run that takes longer"),
  idleTimeout: duration.describe(
    "Stop an agent, a set-up or a check that is silent this long (default: 20m)",
  ),
  review: onOff.describe("Checked work waits for tasks approve"),
  reviewer: agentName.describe("Have this agent review each task"),
  testChanges: choice(["review", "ask", "report"]).describe(
    "Who decides when work fails the earlier tests (default: review)",
  ),
  protect: list(pattern, "spec/**").describe("More files that judge the work, as tests do"),
  allowSecrets: list(pattern, "test/keys").describe(
    "Files that may hold secrets, such as fixtures",
  ),
  notify: text.describe("Gets JSON on stdin when a task needs you, and at the end"),
  label: text.describe("Take only tasks with this label"),
  watch: onOff.describe("When nothing is left, wait for more"),
  pr: onOff.describe("Open each plan's pull request, and act on its CI and reviews"),
  issues: name.describe("Take the issues with this label, and keep watching (implies --pr)"),
  github: z
    .strictObject(
      {
        bots: list(name, "coderabbitai[bot]").describe("The bots whose reviews count"),
        pollInterval: duration.describe("How often GitHub is asked what is new (default: 1m)"),
      },
      { error: "an object" },
    )
    .partial()
    .describe("For --pr and --issues"),
  list: text.describe("The list (TASKS_LIST; default: this project's)"),
  profiles: z
    .record(z.string(), profileSchema, { error: "an object" })
    .describe("By label: what differs for the tasks that have that label"),
};

/** The one definition of the file's keys. A key needs trust unless `trust.ts` lists it. */
export const settingsSchema = z.strictObject(shape).partial();

/** The file's values as a program uses them. Durations are in milliseconds. */
export type Settings = z.output<typeof settingsSchema>;
export type ProfileSettings = z.output<typeof profileSchema>;

export const profileKeys: string[] = Object.keys(profileShape);

export function isDuration(key: string): boolean {
  return key === "timeout" || key === "idleTimeout";
}

/** One line on what a key does. */
export function describeSetting(key: keyof Settings): string {
  return shape[key].description as string;
}

/** The JSON Schema of `tasks.config.json`, for editors. */
export function createConfigSchema(): object {
  const file = settingsSchema.extend({ $schema: z.string().optional() });
  return {
    ...z.toJSONSchema(file, { io: "input", target: "draft-7" }),
    title: "tasks.config.json",
    description: "The options of tasks work. Flags override them.",
    // These two make VS Code accept comments and trailing commas, as the parser does.
    allowComments: true,
    allowTrailingCommas: true,
  };
}

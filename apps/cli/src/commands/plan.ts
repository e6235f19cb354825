import { constants } from "node:os";
import { formatIds, prepareDataFolder, singleLine } from "@tasks/core";
import { mergeSettings } from "@tasks/project";
import { commandText, createRuntime } from "@tasks/runtime";
import { type PlanEvent, type PlanResult, planTasks } from "@tasks/worker";
import { loadConfig } from "../config/load-config.js";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { offerInit } from "../init/init-project.js";
import { readGoalFile } from "../plan/read-goal.js";
import { askForDecision, formatProposal } from "../plan/review.js";
import { toAgent } from "../runs/run-spec.js";
import { formatUsage } from "../tasks/job.js";
import { formatCount } from "../terminal/format.js";
import { print, printError, warn } from "../terminal/output.js";
import { canAsk } from "../terminal/prompt.js";
import { errorStyle, style } from "../terminal/style.js";
import { formatUntil } from "../work/event-lines.js";
import { agentOptions, configFlags, inGroup, toUsageError } from "../work/options.js";

export default defineCommand({
  details: [
    "An agent reads the repository, with no right to change it, and proposes a graph of tasks.",
    "You accept it, ask for changes or drop it. Nothing is stored before you accept.",
    "Without --agent or --acp, it uses the agent in tasks.config.json.",
  ].join("\n"),
  arguments: {
    goal: { optional: true, help: "What you want done" },
  },
  options: {
    file: { value: "PATH", path: true, help: "A document that states the goal" },
    yes: { short: "y", help: "Accept the first valid plan" },
    dryRun: { help: "Show the plan, and store nothing" },
    ...inGroup("Who plans", {
      ...agentOptions,
      allow: { ...agentOptions.allow, help: "Only fetch applies: it lets the agent read the web" },
    }),
    ...configFlags,
  },
  examples: [
    'tasks plan "Add rate limits to the API" --agent claude',
    "tasks plan --file prd.md",
    'tasks plan --file prd.md "Only the first milestone" --yes',
  ],
  async run({ goal, file, yes, dryRun, trust, noConfig, ...flags }, context) {
    if (!goal?.trim() && file === undefined)
      throw new UsageError('Give a goal, as in tasks plan "Add rate limits", or --file PATH.');
    if (!yes && !dryRun && (context.json || !canAsk()))
      throw new UsageError(
        "Nobody can be asked to accept the plan here. Give --yes to accept it, or --dry-run to see it.",
      );
    const document = file === undefined ? undefined : await readGoalFile(file);

    if (!noConfig) await offerInit(flags, context);
    const keys = [...Object.keys(agentOptions), "list"];
    const config = await loadConfig({ flags, trust, noConfig, keys }, context);
    const settings = mergeSettings(config.settings, flags);
    const agent = settings.agent || settings.acp ? toAgent(settings) : undefined;
    if (!agent)
      throw new UsageError(
        `Run tasks init to set this project up. Or specify --agent NAME (${agentOptions.agent.choices.join(", ")}) or --acp COMMAND.`,
      );

    const signal = context.interruption();
    const list = await context.openList();
    prepareDataFolder(list.settings.dir);
    const runtime = createRuntime({ dir: list.settings.runsFolder });
    context.atEnd(() => runtime.close());
    if (!context.json) printError("The agent is reading the repository.");
    let result: PlanResult;
    try {
      result = await planTasks({
        ...{ list, runtime, agent, signal },
        goal: [goal, document].filter(Boolean).join("\n\n"),
        onEvent: createEventPrinter(context.json),
        async review(proposal) {
          if (!context.json) (yes || dryRun ? print : printError)(formatProposal(proposal));
          return dryRun ? "drop" : yes ? "accept" : askForDecision(signal);
        },
      });
    } catch (error) {
      if (!signal.aborted) throw toUsageError(error);
      const exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
      return {
        json: { created: 0, tasks: [] },
        text: () => "Stopped. Nothing was stored.",
        exitCode,
      };
    }

    const { plan, created, proposal, usage } = result;
    const spent = formatUsage(usage);
    const next = [
      ...["tasks", "work", "--plan", plan?.id ?? ""],
      ...(flags.agent ? ["--agent", flags.agent] : []),
      ...(flags.acp ? ["--acp", flags.acp] : []),
      ...(flags.model ? ["--model", flags.model] : []),
      ...(flags.agentArg ?? []).map((argument) => `--agent-arg=${argument}`),
      ...listAllowed(config.settings.allow, flags.allow),
      ...(noConfig ? ["--no-config"] : []),
    ];
    return {
      json: {
        plan: plan && { id: plan.id, branch: plan.branch },
        ...{ created: created.length, tasks: dryRun ? proposal.preview : created },
        ...{ assumptions: proposal.assumptions, usage },
      },
      text: () => [
        ...(spent ? [style.dim(`Planning used ${spent}.`)] : []),
        ...(created.length === 0
          ? ["Nothing was stored."]
          : [
              `Added ${formatCount(created.length, "task")}: ${formatIds(created.map(({ id }) => id))}`,
              `They make up the plan #${plan?.id}, and land on the branch ${plan?.branch}.`,
              `To do them:  ${style.cyan(singleLine(commandText([...next, ...context.listOptions])))}`,
            ]),
      ],
    };
  },
});

/** The flags that let the agent work. A flag replaces the config's whole list, so that list is repeated. */
function listAllowed(saved: string[] | undefined, given: string[] = []): string[] {
  const canEdit = (kinds: string[] = []): boolean =>
    kinds.some((kind) => /^(?:edit|all)$/.test(kind));
  if (canEdit(saved)) return [];
  const kinds = new Set([...(canEdit(given) ? [] : ["edit"]), ...(saved ?? []), ...given]);
  return [...kinds].flatMap((kind) => ["--allow", kind]);
}

function createEventPrinter(isQuiet: boolean): (event: PlanEvent) => void {
  let shownToolUses = 0;
  return (event) => {
    if (event.kind === "notice") return warn(event.message);
    if (event.kind === "paused")
      return warn(
        `The agent is paused until ${formatUntil(event.until)}. ${singleLine(event.cause)}`,
      );
    if (isQuiet) return;
    if (event.kind === "invalid")
      return printError(`The plan goes back to the agent. ${singleLine(event.problem)}`);
    const { toolUseCount, recentActivities } = event.progress;
    const unseen =
      toolUseCount > shownToolUses ? recentActivities.slice(shownToolUses - toolUseCount) : [];
    shownToolUses = toolUseCount;
    printError(unseen.map(({ description }) => errorStyle.dim(`  ${singleLine(description)}`)));
  };
}

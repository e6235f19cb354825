import { getReport } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { duration } from "../framework/values.js";
import { findAttention, formatAttention } from "../tasks/attention.js";
import { formatReport } from "../work/report.js";

export default defineCommand({
  details: "It reads what is stored, so it works while a worker runs and at any time afterwards.",
  options: {
    since: { value: "DURATION", parse: duration, help: "Only tasks completed within this time" },
  },
  examples: ["tasks report", "tasks report --since 12h"],
  async run({ since }, context) {
    const list = await context.openList();
    const report = await getReport({ list, since: since && Date.now() - since });
    const attention = formatAttention(await findAttention(list, context.listOptions)).slice(0, -1);
    const openIds = new Set([...report.failed, ...report.waiting, ...report.remaining]);
    const openTasks = (await list.list()).tasks.filter(({ id }) => openIds.has(id));
    return { json: report, text: () => formatReport(report, attention, openTasks) };
  },
});

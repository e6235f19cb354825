import { serveStdio } from "@tasks/mcp";
import { defineCommand } from "../frame/command.js";

export default defineCommand({
  details: "An agent's client starts this command. `tasks setup` registers it with one.",
  options: {
    sessionList: { help: "Use a list private to this session, not the project's" },
    todoV1: { help: "Offer TodoWrite in place of the list tools" },
    verificationNudge: { help: "Ask for a verifier when three or more tasks are finished" },
  },
  examples: ["tasks mcp", "tasks mcp --list release --as reviewer"],
  async run({ sessionList, todoV1, verificationNudge }, context) {
    const options = { sessionList, todoV1, verificationNudge };
    const server = await serveStdio({ ...context.settingsOptions, ...options });
    await Promise.race([server.closed, context.interrupted()]);
    await server.close();
    return undefined;
  },
});

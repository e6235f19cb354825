import { describeServer, type RunningServer, serveHttp, serveStdio } from "@tasks/mcp";
import { defineCommand, flagOf } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { duration, wholeNumber } from "../framework/values.js";
import { print } from "../terminal/output.js";

export default defineCommand({
  details:
    "An agent's client starts this command. `tasks setup` registers it with one. Without --as, each agent gets a name of its own.",
  options: {
    sessionList: { help: "Use a list private to this session, not the project's" },
    allowRun: { help: "Offer TaskRun, which runs commands outside the client's sandbox" },
    todoV1: { help: "Offer TodoWrite in place of the list tools" },
    verificationNudge: { help: "Ask for a verifier when three or more tasks are finished" },
    http: {
      value: "PORT",
      parse: wholeNumber(0, 65_535),
      help: "Serve many agents over HTTP; 0 takes any free port",
    },
    host: { value: "ADDRESS", help: "Listen here (default: 127.0.0.1)" },
    allowHost: {
      value: "NAME",
      many: true,
      help: "Another name that clients reach this server by",
    },
    token: { value: "TOKEN", help: "The bearer token (TASKS_MCP_TOKEN; default: generated)" },
    lease: {
      value: "DURATION",
      parse: duration,
      help: "A silent agent's claims lapse after this (default: 30m)",
    },
  },
  examples: ["tasks mcp", "tasks mcp --list release --as reviewer", "tasks mcp --http 7410"],
  async run(input, context) {
    const { sessionList, todoV1, verificationNudge, http, host, allowHost, token, lease } = input;
    const options = {
      ...context.settingsOptions,
      allowRun: input.allowRun,
      sessionList,
      todoV1,
      verificationNudge,
    };
    const interrupted = context.interrupted();
    let server: RunningServer;
    if (http === undefined) {
      const stray = Object.entries({ host, allowHost, token, lease }).find(
        ([, value]) => value !== undefined,
      );
      if (stray) throw new UsageError(`${flagOf(stray[0])} needs --http.`);
      server = await serveStdio(options);
    } else {
      const listening = await serveHttp({
        ...options,
        port: http,
        host,
        allowedHosts: allowHost,
        token,
        leaseMs: lease,
      });
      const { url, generatedToken } = listening;
      print(
        context.json ? JSON.stringify({ url, token: generatedToken }) : describeServer(listening),
      );
      server = listening;
    }
    await Promise.race([server.closed, interrupted]);
    await server.close();
    return undefined;
  },
});

#!/usr/bin/env node
import { parseArgs } from "node:util";
import { serveStdio } from "./stdio.js";

const { values } = parseArgs({
  options: {
    dir: { type: "string" },
    list: { type: "string" },
    as: { type: "string" },
    "database-url": { type: "string" },
    "session-list": { type: "boolean" },
    "todo-v1": { type: "boolean" },
    "verification-nudge": { type: "boolean" },
  },
});
const server = await serveStdio({
  dir: values.dir,
  list: values.list,
  agent: values.as,
  databaseUrl: values["database-url"],
  sessionList: values["session-list"],
  todoV1: values["todo-v1"],
  verificationNudge: values["verification-nudge"],
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void server.close());
await server.closed;
process.exit();

import path from "node:path";
import { currentCheckout, keptOutOfGit } from "./checkout.js";
import type { Client, SetupRequest } from "./client.js";
import { planChange } from "./config-file.js";
import { jsonWithComments } from "./json-format.js";
import { registerServer } from "./server-entry.js";
import { toml } from "./toml-format.js";

const holds = "the MCP server";

/** Codex and Gemini CLI start a server in the project, so one entry serves every project. */
function userWideOptions({
  flags,
  settings,
  env,
}: SetupRequest): Record<string, string | undefined> {
  return {
    "--dir": flags.dir || env.TASKS_DIR ? settings.dir : undefined,
    "--list": flags.list,
    "--as": flags.agent,
  };
}

function userWideNotes({ flags }: SetupRequest): string[] {
  return [flags.list ? "Every project uses the list you named." : "Each project has its own list."];
}

export const codex: Client = {
  title: "Codex",
  plan(request) {
    const file = path.resolve(request.env.CODEX_HOME || `${request.home}/.codex`, "config.toml");
    // Codex passes a server only the variables that its entry names.
    const defaults = { env_vars: ["TASKS_DIR", "TASKS_LIST", "TASKS_AGENT", "TASKS_DATABASE_URL"] };
    const change = planChange({ file, format: toml, holds }, (content) =>
      registerServer(content, ["mcp_servers"], request, {
        options: userWideOptions(request),
        defaults,
      }),
    );
    return { changes: [change], notes: userWideNotes(request) };
  },
};

export const gemini: Client = {
  title: "Gemini CLI",
  plan(request) {
    const file = path.resolve(request.env.GEMINI_CLI_HOME || request.home, ".gemini/settings.json");
    const change = planChange({ file, format: jsonWithComments, holds }, (content) =>
      registerServer(content, ["mcpServers"], request, {
        options: userWideOptions(request),
        databaseUrlReference: "$TASKS_DATABASE_URL",
      }),
    );
    return { changes: [change], notes: userWideNotes(request) };
  },
};

export const cursor: Client = {
  title: "Cursor",
  plan(request) {
    const root = currentCheckout();
    const file = path.join(root, ".cursor/mcp.json");
    const change = planChange({ file, format: jsonWithComments, holds }, (content) =>
      registerServer(content, ["mcpServers"], request, {
        // Cursor does not promise to start a server in the project, so the entry names the list.
        options: { ...userWideOptions(request), "--list": request.settings.list },
        defaults: { type: "stdio" },
        databaseUrlReference: `\${env:TASKS_DATABASE_URL}`,
      }),
    );
    return {
      changes: keptOutOfGit(root, change, request.remove),
      notes: ["The entry holds paths of this machine, so keep it out of commits."],
    };
  },
};

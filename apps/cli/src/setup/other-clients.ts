import { existsSync } from "node:fs";
import path from "node:path";
import { findCheckoutRoot } from "@tasks/core";
import { isTable, jsonWithComments, planChange, readTable } from "@tasks/project/file-edit";
import { withGitExclusion } from "./checkout.js";
import type { Client, SetupRequest } from "./client.js";
import { registerServer } from "./server-entry.js";
import { toml } from "./toml-format.js";

const summary = "the MCP server";

/** Codex, Gemini CLI and OpenCode start a server in the project, so one entry serves every project. */
function getUserWideOptions({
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

function getUserWideNotes({ flags }: SetupRequest): string[] {
  return [flags.list ? "Every project uses the list you named." : "Each project has its own list."];
}

export const codex: Client = {
  title: "Codex",
  plan(request) {
    const file = path.resolve(request.env.CODEX_HOME || `${request.home}/.codex`, "config.toml");
    // Codex passes a server only the variables that its entry names.
    const defaults = { env_vars: ["TASKS_DIR", "TASKS_LIST", "TASKS_AGENT", "TASKS_DATABASE_URL"] };
    const change = planChange({ file, format: toml, summary }, (content) =>
      registerServer(content, ["mcp_servers"], request, {
        options: getUserWideOptions(request),
        defaults,
      }),
    );
    const notes = [
      ...getUserWideNotes(request),
      `Codex asks before a tool changes the list, and \`codex exec\` cancels such a call. To allow them, add default_tools_approval_mode = "approve" under [mcp_servers.tasks] in ${file}.`,
      `For the tasks command to change the list from Codex's sandbox, start Codex with --add-dir ${request.settings.dir}, or add that folder to writable_roots under [sandbox_workspace_write].`,
    ];
    return { changes: [change], notes };
  },
};

export const gemini: Client = {
  title: "Gemini CLI",
  plan(request) {
    const file = path.resolve(request.env.GEMINI_CLI_HOME || request.home, ".gemini/settings.json");
    const change = planChange({ file, format: jsonWithComments, summary }, (content) =>
      registerServer(content, ["mcpServers"], request, {
        options: getUserWideOptions(request),
        databaseUrlReference: "$TASKS_DATABASE_URL",
      }),
    );
    const notes = [
      ...getUserWideNotes(request),
      "Gemini CLI starts MCP servers only in a folder that you trust. It asks when you first run it there.",
      `It asks before each call, and \`gemini -p\` leaves the tools out. To allow them, add "trust": true to mcpServers.tasks in ${file}.`,
    ];
    return { changes: [change], notes };
  },
};

export const opencode: Client = {
  title: "OpenCode",
  plan(request) {
    const file = findOpenCodeConfig(request);
    const change = planChange({ file, format: jsonWithComments, summary }, (content) =>
      registerServer(content, ["mcp"], request, {
        options: getUserWideOptions(request),
        defaults: { type: "local" },
        databaseUrlReference: "{env:TASKS_DATABASE_URL}",
        isOpenCodeShape: true,
      }),
    );
    return { changes: [change], notes: getUserWideNotes(request) };
  },
};

/** OpenCode merges both files. This picks the one with our entry, or else one that exists. */
function findOpenCodeConfig({ env, home }: SetupRequest): string {
  const json = path.resolve(env.XDG_CONFIG_HOME || `${home}/.config`, "opencode/opencode.json");
  const existing = [`${json}c`, json].filter((file) => existsSync(file));
  const hasEntry = (file: string): boolean => {
    const { mcp } = readTable(file, jsonWithComments);
    return isTable(mcp) && "tasks" in mcp;
  };
  return existing.find(hasEntry) ?? existing[0] ?? json;
}

export const cursor: Client = {
  title: "Cursor",
  plan(request) {
    const root = findCheckoutRoot(".");
    const file = path.join(root, ".cursor/mcp.json");
    const change = planChange({ file, format: jsonWithComments, summary }, (content) =>
      registerServer(content, ["mcpServers"], request, {
        // Cursor does not promise to start a server in the project, so the entry names the list.
        options: { ...getUserWideOptions(request), "--list": request.settings.list },
        defaults: { type: "stdio" },
        databaseUrlReference: `\${env:TASKS_DATABASE_URL}`,
      }),
    );
    return {
      changes: withGitExclusion(root, change, request.remove),
      notes: ["The entry holds paths of this machine, so keep it out of commits."],
    };
  },
};

import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cacheFolder, findProgram } from "../requirements.js";
import { namespaceFlags, systemFolders } from "./namespace.js";

const programs = {
  claude: `claude-code/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  codex: "agents/node_modules/@openai/codex/bin/codex.js",
  "codex-acp": "agents/node_modules/@agentclientprotocol/codex-acp/dist/index.js",
  gemini: "agents/node_modules/@google/gemini-cli/bundle/gemini.js",
  opencode: `agents/node_modules/opencode-linux-${process.arch}/bin/opencode`,
};

export type AgentName = keyof typeof programs;
const agentNames = Object.keys(programs) as AgentName[];

/** The copy installed for tests. One that the machine's user installed is never run. */
function getAgentPath(name: AgentName): string {
  return path.join(cacheFolder(), programs[name]);
}

/** Puts a launcher for each agent in a folder. */
export function linkAgents(folder: string): void {
  // codex-acp needs a newer Node than this project does.
  const node = path.join(cacheFolder(), `agents/node_modules/node-linux-${process.arch}/bin/node`);
  for (const name of agentNames) {
    const file = getAgentPath(name);
    const command = file.endsWith(".js") ? `'${node}' '${file}'` : `'${file}'`;
    writeFileSync(path.join(folder, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  }
}

/** Why these agents (by default, all) cannot be driven here, or `undefined` when they can. */
export function missingForAgents(...names: AgentName[]): string | undefined {
  if (process.platform !== "linux") return "real agents are only tested in Linux namespaces";
  const agent = (names.length > 0 ? names : agentNames).find(
    (name) => !existsSync(getAgentPath(name)),
  );
  if (agent) {
    const script = agent === "claude" ? "install-claude-code.sh" : "install-agents.sh";
    return `${agent} is not installed for tests: run scripts/${script}`;
  }
  const absent = ["unshare", "ip", "script"].find((name) => !findProgram(name, systemFolders));
  if (absent) return `the program ${absent} is not installed`;
  const trial = spawnSync("unshare", [...namespaceFlags(), "ip", "link", "set", "lo", "up"], {
    env: { PATH: systemFolders.join(":") },
    encoding: "utf8",
  });
  return trial.status === 0 ? undefined : `namespaces are not allowed: ${trial.stderr.trim()}`;
}

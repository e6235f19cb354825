import { startAcp } from "../protocols/acp.js";
import { getAllowFlags, getDenyFlags } from "./gemini-policy.js";
import { isUntrustedByGemini } from "./gemini-trust.js";
import type { Preset } from "./preset.js";

/** Gemini CLI, as `gemini --acp`. Its `-p` mode hides every tool that would need an approval. */
export const gemini: Preset = {
  program: "gemini",
  reportsCost: false,
  localFiles: ["GEMINI.md", ".gemini/settings.json"],
  permissionFlag: /^(?:-y$|--yolo|--approval-mode|--allowed-tools|--(?:admin-)?policy)/,

  async start(options, run) {
    const { command, args, allow, model, hasPermissionFlag } = options;
    const { mcpServers = {}, projectRoot = run.cwd } = run.spec;
    const needsTrust = Object.keys(mcpServers).length > 0 && !args.includes("--skip-trust");
    if (needsTrust && isUntrustedByGemini(run)) {
      const error = `Gemini CLI does not trust ${projectRoot}, so it would get no MCP tools. Run gemini there once and trust the folder, or give it the argument --skip-trust.`;
      return { ended: Promise.resolve({ error, failure: { kind: "auth" } }) };
    }
    const allowFlags = getAllowFlags(options, run);
    const flags = [
      "--acp",
      ...(model ? [`--model=${model}`] : []),
      // The user's settings may name a mode that edits without asking.
      ...(hasPermissionFlag ? [] : ["--approval-mode=default"]),
      ...getDenyFlags(options, run),
      ...allowFlags,
    ];
    const refusesRequests = allowFlags.length > 0;
    return startAcp({ command, args: [...flags, ...args], allow, refusesRequests }, run);
  },
};

import { toArgv } from "@tasks/process/child";
import { isAllowed } from "../agent-run.js";
import { CodexConversation, type ThreadSettings } from "../protocols/codex-app-server.js";
import { startConversation } from "../protocols/conversation.js";
import type { Preset, PresetOptions } from "./preset.js";

/**
 * Codex, as `codex app-server`. `codex exec` would be simpler, but it reports no usage for a turn
 * that fails, and gives the cause of a failure only as prose.
 */
export const codex: Preset = {
  program: "codex",
  reportsCost: false,
  localFiles: ["AGENTS.md", "AGENTS.override.md", ".codex/config.toml"],
  // It asks about a command only to go beyond its own sandbox.
  kindByTool: { edit: "edit", execute: "all" },
  permissionFlag: /\b(?:sandbox_mode|approval_policy|default_permissions)\s*=/,

  start(options, run) {
    const { command, args, allow, model } = options;
    const own = getSandbox(options);
    const settings = run.spec.confined ? withoutOwnSandbox(own) : own;
    const conversation = new CodexConversation(run, allow, { model, ...settings });
    return startConversation(conversation, run, toArgv(command, ["app-server", ...args]));
  },
};

/** Without its read-only sandbox, it must ask before each patch and each command that may write. */
function withoutOwnSandbox(settings: ThreadSettings): ThreadSettings {
  if (!settings.sandbox) return settings;
  const approvalPolicy = settings.sandbox === "read-only" ? "untrusted" : settings.approvalPolicy;
  return { ...settings, sandbox: "danger-full-access", approvalPolicy };
}

function getSandbox({ allow, hasPermissionFlag }: PresetOptions): ThreadSettings {
  if (hasPermissionFlag) return {};
  if (allow.includes("all")) return { sandbox: "danger-full-access", approvalPolicy: "never" };
  const config = isAllowed(allow, "fetch") ? {} : { web_search: "disabled" };
  if (isAllowed(allow, "execute")) {
    // Without the network a test could not even open a port. Other agents' commands have it too.
    const network = { "sandbox_workspace_write.network_access": true };
    return {
      sandbox: "workspace-write",
      approvalPolicy: "on-request",
      config: { ...config, ...network },
    };
  }
  // Commands cannot write here, and each patch needs an approval, which `edit` gives.
  return { sandbox: "read-only", approvalPolicy: "on-request", config };
}

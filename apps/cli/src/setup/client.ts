import type { Settings, SettingsOptions } from "@tasks/core";
import type { FileChange } from "@tasks/project/file-edit";

export interface SetupRequest {
  remove: boolean;
  /** The command that starts this program. */
  program: [string, ...string[]];
  /** What was typed on the command line. */
  flags: SettingsOptions;
  /** The list that this command would open. */
  settings: Settings;
  home: string;
  env: NodeJS.ProcessEnv;
}

interface SetupPlan {
  changes: FileChange[];
  /** What the user should know or do next. */
  notes: string[];
  /** The list to link into Claude Code's folder, and to make the project's. */
  share?: Settings;
}

export interface Client {
  title: string;
  /** Reads and checks every file, and writes none. */
  plan(request: SetupRequest): SetupPlan;
}

/// <reference types="node" preserve="true" />

export { type Config, configFileName, readConfig, saveConfig } from "./config/config-file.js";
export { mergeSettings, omitOverridden } from "./config/merge.js";
export { parseSettings } from "./config/parse.js";
export {
  createConfigSchema,
  describeSetting,
  type ProfileSettings,
  type Settings,
} from "./config/schema.js";
export { type ConfigContent, isTrusted, needsTrust, recordTrust } from "./config/trust.js";
export { detectProject, findAgents, findProgram, type Project } from "./detect/detect-project.js";
export {
  type CheckoutLink,
  findCheckoutLink,
  type LinkSearch,
} from "./environment/checkout-links.js";
export { getWorkspaceVariables, type WorkspacePlace } from "./environment/workspace-variables.js";
export { ProjectError, type ProjectErrorCode } from "./errors.js";
export { describeInstall, type StepPlace } from "./install/describe-install.js";
export { getInstallKey } from "./install/install-key.js";
export {
  type DeclaredStep,
  getStepCommand,
  type Install,
  type PrepareStep,
} from "./install/step.js";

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
export { ProjectError, type ProjectErrorCode } from "./errors.js";

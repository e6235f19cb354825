/// <reference types="node" preserve="true" />

export { SandboxError } from "./errors.js";
export type { Launch, Openings, SandboxOptions, Scope, Wrapper } from "./options.js";
export type { Access, LoginFolder, Policy, Rule } from "./policy.js";
export { createSandbox, type Sandbox, type Session } from "./sandbox.js";
export { checkSandbox } from "./self-test.js";
export { toBubblewrapArguments } from "./systems/bubblewrap.js";
export { toSeatbeltArguments } from "./systems/seatbelt.js";
export { removeAbandonedFolders } from "./temporary-folders.js";
export { type EnvironmentFilter, filterEnvironment } from "./user/environment.js";

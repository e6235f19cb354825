// A separate entry point, so that a program can call this without loading the whole runtime.
export { reviveSupervisor } from "./supervisor/pid-file.js";

export type { RunningServer, ServerOptions } from "./options.js";
export { serveStdio } from "./stdio.js";

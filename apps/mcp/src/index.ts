export { describeServer, serveHttp } from "./http/index.js";
export type { HttpOptions, HttpServer, RunningServer, ServerOptions } from "./options.js";
export { serveStdio } from "./stdio.js";

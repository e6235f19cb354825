import type { Runtime } from "@tasks/runtime";

/** Returns the runtime. It is first called when a tool needs one, so a host can load it lazily. */
export type RuntimeSource = () => Runtime | Promise<Runtime>;

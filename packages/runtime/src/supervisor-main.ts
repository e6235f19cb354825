// The program that `connectRuntime` launches by default.
import { runSupervisor } from "./supervisor/supervisor.js";

void runSupervisor(JSON.parse(process.argv[2] ?? ""));

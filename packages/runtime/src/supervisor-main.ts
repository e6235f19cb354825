// The program that `connectRuntime` launches unless it is told of another.
import { runSupervisor } from "./supervisor/supervisor.js";

void runSupervisor(JSON.parse(process.argv[2] ?? ""));

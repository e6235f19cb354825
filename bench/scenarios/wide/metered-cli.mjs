// The CLI, which tells what it used as it exits. Usage: metered-cli.mjs NAME WORDS...
import { cli } from "../../frame/scratch.mjs";
import { tell } from "./meter.mjs";

const [, name] = process.argv.splice(1, 2, cli);
process.on("exit", () => tell(name));
await import(cli);

import { library } from "../../tsup.library.ts";

export default library(["src/index.ts", "src/git.ts", "src/revive.ts", "src/supervisor-main.ts"]);

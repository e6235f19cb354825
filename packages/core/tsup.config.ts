import { library } from "../../tsup.library.ts";

export default library({
  index: "src/index.ts",
  "store/index": "src/store/index.ts",
  "testing/index": "src/testing/index.ts",
});

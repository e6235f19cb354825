import { library } from "../../tsup.library.ts";
import { bundledLicenses } from "../../tsup.licenses.ts";

export default {
  ...library({
    index: "src/index.ts",
    "store/index": "src/store/index.ts",
    "testing/index": "src/testing/index.ts",
  }),
  // Core uses a small part of zod, and importing all of it would be most of its start-up time.
  // The type declarations still need it as a dependency.
  noExternal: ["zod"],
  esbuildPlugins: [bundledLicenses()],
};

import path from "node:path";
import { buildSync } from "esbuild";
import { library } from "../../tsup.library.ts";
import { bundledLicenses } from "../../tsup.licenses.ts";

const page = buildSync({
  entryPoints: {
    app: "src/page/main.tsx",
    layout: "src/page/graph/layout-worker.ts",
    style: "src/page/styles/index.css",
    icon: "src/page/icon.svg",
  },
  loader: { ".svg": "copy" },
  bundle: true,
  minify: true,
  outdir: "page",
  write: false,
  metafile: true,
});
const files = page.outputFiles.map((file) => [path.basename(file.path), file.text]);

// The page travels inside the module, so that it survives being bundled into another program.
export default {
  ...library(),
  esbuildPlugins: [bundledLicenses(page.metafile)],
  define: { PAGE_FILES: JSON.stringify(Object.fromEntries(files)) },
};

import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { scratchHome } from "../../frame/scratch.mjs";

// The tests' own PostgreSQL server. It is TypeScript, which Node 20 cannot import as it is.
const outfile = path.join(scratchHome().home, "postgres.mjs");
await build({
  entryPoints: [fileURLToPath(import.meta.resolve("@tasks/test-support/postgres"))],
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
});

export const { missingPostgres, PostgresServer } = await import(pathToFileURL(outfile));

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Options } from "tsup";

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];
type Metafile = { outputs: Record<string, { inputs: Record<string, unknown> }> };

const licensesFolder = "dist/third-party-licenses";
const installedPackage = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const builtWorkspace = /^\.\.\/.*(?=\/dist\/)/;
/** The MCP SDK is itself a bundle, with no licences. Our root installs its parts for theirs. */
const inlinedPackage = /(?<=^\/\/#region \S+\.pnpm\/[^/]+\/)node_modules\/(@[^/]+\/)?[^/]+/gm;

/** Copies the licence of each bundled package into `dist`. `others` are earlier builds. */
export function bundledLicenses(...others: Metafile[]): Plugin {
  return {
    name: "bundled-licenses",
    setup(build) {
      build.initialOptions.metafile = true;
      build.onEnd(({ metafile }) => {
        if (!metafile) return;
        const inputs = [metafile, ...others]
          .flatMap(({ outputs }) => Object.values(outputs))
          .flatMap((output) => Object.keys(output.inputs));
        for (const folder of matches(inputs, installedPackage)) writeLicense(folder);
        for (const file of new Set(inputs.filter((input) => installedPackage.test(input)))) {
          for (const folder of new Set(readFileSync(file, "utf8").match(inlinedPackage))) {
            writeLicense(path.join("../..", folder));
          }
        }
        // One of our own packages may itself have bundled others.
        for (const folder of matches(inputs, builtWorkspace)) {
          const theirs = path.join(folder, licensesFolder);
          if (existsSync(theirs)) cpSync(theirs, licensesFolder, { recursive: true });
        }
      });
    },
  };
}

function matches(files: string[], pattern: RegExp): Set<string> {
  return new Set(files.flatMap((file) => pattern.exec(file)?.[0] ?? []));
}

function writeLicense(folder: string): void {
  const read = (file: string): string => readFileSync(path.join(folder, file), "utf8");
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|unlicense|copying|notice)/i.test(file))
    .map(read);
  if (texts.length === 0) {
    if (!license) throw new Error(`${name} is bundled and has no licence`);
    texts.push(`By ${author?.name ?? author}. See https://spdx.org/licenses/${license}.html\n`);
  }
  mkdirSync(licensesFolder, { recursive: true });
  writeFileSync(
    path.join(licensesFolder, `${name.replace("@", "").replace("/", "-")}-${version}.txt`),
    [`${name} ${version} (${license ?? "see below"})`, ...texts].join("\n\n"),
  );
}

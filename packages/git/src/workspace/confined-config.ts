import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { SandboxOptions } from "@tasks/sandbox";
import type { Repository } from "../repository.js";
import { runGit, splitOutput } from "../run-git.js";

export type Setting = [key: string, value: string];

/** Settings that hold credentials, or that need keys which a sandbox does not have. */
const outsideOnly =
  /^(?:credential|gpg|include|includeif|sendemail)\.|\.(?:cookiefile|sslkey|sslcert|askpass|sshcommand|gpgsign|signingkey)$|^url\.(?:ssh:|[^/]*@)/i;
const secretKey = /\.(?:extraheader|pass|[\w-]*(?:token|password|secret|api-?key))$/i;
const userInUrl = /(?<=https?:\/\/)[^/@\s]+@/g;
const fileKey =
  /^(?:core\.(?:excludesfile|attributesfile|hookspath)|commit\.template|init\.templatedir|http\.(?:.*\.)?sslca(?:info|path))$/;
const commandKey = /^(?:filter|merge|diff)\..*\.(?:clean|smudge|process|driver|textconv)$/;

export function withoutCredentials(settings: string[][]): Setting[] {
  return settings
    .filter(([key = ""]) => !outsideOnly.test(key) && !secretKey.test(key) && !hasUserInUrl(key))
    .map(([key = "", value = ""]) => [key, value.replace(userInUrl, "")]);
}

/** What git needs in a sandbox to work as it does in the user's checkout. */
export async function getGitSandboxOptions(
  repository: Repository,
): Promise<Required<Pick<SandboxOptions, "read" | "hide" | "hideEnv" | "commands" | "homeFiles">>> {
  const { root, gitDir } = repository;
  const ownConfigs = await Promise.all(
    [gitDir, ...listModules(gitDir)].map(async (folder) => {
      const file = path.join(folder, "config");
      return { folder, file, settings: await readConfig(root, ["--file", file]) };
    }),
  );
  const [global, all] = await Promise.all([
    readConfig(root, ["--global", "--includes"]),
    readConfig(root, []),
  ]);
  const listValues = (key: RegExp): string[] =>
    all.filter(([name]) => key.test(name)).map(([, value]) => value);
  // Submodules are cloned from the user's own copies, which needs no credentials.
  const mirrors = ownConfigs
    .slice(1)
    .flatMap(({ folder, settings }) =>
      settings
        .filter(([key]) => /^remote\..*\.url$/.test(key))
        .map(([, url]) => [`url.${folder}.insteadof`, url]),
    );
  const settings = [
    ...withoutCredentials([...global, ...readVariables(process.env), ...mirrors]),
    ["protocol.file.allow", "always"],
  ];
  const hasSecret = ([key, value]: Setting): boolean =>
    secretKey.test(key) || hasUserInUrl(`${key} ${value}`);
  return {
    read: [
      root,
      gitDir,
      ...listAlternates(gitDir),
      // Git checks that a URL which is a path exists, before it rewrites it.
      ...listValues(/^submodule\..*\.url$/).filter((url) => path.isAbsolute(url)),
      ...listValues(fileKey).filter((file) => /^~?\//.test(file)),
    ],
    hide: ownConfigs
      .filter((config) => config.settings.some(hasSecret))
      .map((config) => config.file),
    hideEnv: ["GLOBAL", "PARAMETERS", "COUNT", "KEY_*", "VALUE_*"].map(
      (name) => `GIT_CONFIG_${name}`,
    ),
    commands: listValues(commandKey),
    homeFiles: { ".gitconfig": settings.map(formatSetting).join("") },
  };
}

/** The repositories of the user's submodules, nested ones too. A submodule's name can hold slashes. */
export function listModules(
  gitDir: string,
  folder: string = path.join(gitDir, "modules"),
): string[] {
  if (!existsSync(folder)) return [];
  if (existsSync(path.join(folder, "HEAD"))) return [folder, ...listModules(folder)];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap((entry) => listModules(gitDir, path.join(folder, entry.name)));
}

/** A clone that was made with `--reference` borrows objects from other repositories. */
function listAlternates(gitDir: string): string[] {
  const file = path.join(gitDir, "objects", "info", "alternates");
  return splitOutput(existsSync(file) ? readFileSync(file, "utf8") : "").map((line) =>
    path.resolve(gitDir, "objects", line),
  );
}

async function readConfig(cwd: string, flags: string[]): Promise<Setting[]> {
  // Git fails if there is no such file.
  const { stdout } = await runGit(cwd, ["config", ...flags, "--list", "-z"], {
    isAnswer: () => true,
  });
  return splitOutput(stdout, "\0").map((entry) => {
    const [key = "", ...lines] = entry.split("\n");
    return [key, lines.length > 0 ? lines.join("\n") : "true"];
  });
}

/** Settings that are given in variables, as CI does with its token. Git fails if only some are removed. */
function readVariables(env: NodeJS.ProcessEnv): Setting[] {
  return Array.from({ length: Number(env.GIT_CONFIG_COUNT) || 0 }, (_, index) => [
    env[`GIT_CONFIG_KEY_${index}`] ?? "",
    env[`GIT_CONFIG_VALUE_${index}`] ?? "",
  ]);
}

function hasUserInUrl(text: string): boolean {
  return text.search(userInUrl) >= 0;
}

export function formatSetting([key = "", value = ""]: string[]): string {
  const quote = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [section, ...subsection] = key.split(".");
  const name = subsection.pop();
  const header = subsection.length > 0 ? `${section} ${quote(subsection.join("."))}` : section;
  return `[${header}]\n\t${name} = ${quote(value)}\n`;
}

// Where tools keep things. A relative path is under the user's home.
import path from "node:path";
import { readFolder } from "../paths.js";

export const xdgFolders: Readonly<Record<string, string>> = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
};

/** Where a path of these lists is for this user. A final `*` stands for the folders there, except locks and hidden ones. */
export function locate(name: string, home: string, env: NodeJS.ProcessEnv): string[] {
  if (name.endsWith("/*")) {
    return locate(name.slice(0, -2), home, env).flatMap((folder) =>
      readFolder(folder)
        .filter((entry) => entry.isDirectory() && /^[a-z\d]/i.test(entry.name))
        .map((entry) => path.join(folder, entry.name)),
    );
  }
  const moved = Object.entries(xdgFolders)
    .filter(([variable, usual]) => env[variable] && `${name}/`.startsWith(`${usual}/`))
    .map(([variable, usual]) => path.resolve(`${env[variable]}${name.slice(usual.length)}`));
  return [...new Set([path.resolve(home, name), ...moved])];
}

/** Toolchains and their settings that no entry of `PATH` leads to. */
export const toolPaths: readonly string[] = [
  ...[
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".bunfig.toml",
    ".config/pnpm",
    "Library/Preferences/pnpm",
  ],
  ...[".nvm", ".volta", ".local/share/fnm", ".asdf", ".asdfrc", ".tool-versions"],
  ...[".config/mise", ".local/share/mise", ".local/state/mise", ".sdkman", ".rbenv", ".gemrc"],
  ...[".pyenv", ".local/lib", ".local/share/uv/python", ".config/uv", ".condarc"],
  ...[".pip", ".config/pip", ".config/pypoetry/config.toml", "Library/Application Support/pip"],
  ...[".rustup", ".cargo/config.toml", ".cargo/config"],
  ...[".config/go/env", "Library/Application Support/go/env"],
  ...[".m2/settings.xml", ".gradle/gradle.properties", ".gradle/init.d", ".bundle/config"],
  ...[".nuget/NuGet", ".config/git/ignore", ".config/git/attributes"],
  // Each browser by itself, so that an install can add another beside it.
  ...[".cache/ms-playwright/*", ".cache/puppeteer/*/*", ".cache/Cypress/*"],
  ...["Library/Caches/ms-playwright/*", "Library/Caches/Cypress/*"],
];

/** These stay hidden even inside a folder that is opened for its programs. */
export const credentialPaths: readonly string[] = [
  ...[".ssh", ".gnupg", ".netrc", ".pgpass", ".pg_service.conf", ".my.cnf", ".password-store"],
  ...[
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh",
    ".config/glab-cli",
    ".config/hub",
  ],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".fly", ".pulumi"],
  ...[".terraform.d", ".vault-token", ".config/op", ".local/share/keyrings", "Library/Keychains"],
  ...[".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"],
  ...[".local/share/gem/credentials", ".local/share/uv/credentials"],
  ...[".composer/auth.json", ".config/composer/auth.json"],
  // People keep tokens in these, which are often links into a folder that also holds their scripts.
  ...[".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".config/fish"],
  ...[".env", ".envrc", ".gitconfig", ".config/git/config"],
];

/** Only root could read these. */
export const rootCredentialPaths: readonly string[] = [
  "/etc/shadow",
  "/etc/ssh",
  "/etc/ssl/private",
];

/** The sockets of databases on this machine, which their clients use in place of localhost. */
export const databaseSockets: readonly { folder: string; name: RegExp }[] = [
  { folder: "/run/postgresql", name: /^\.s\.PGSQL\.\d+$/ },
  { folder: "/run/mysqld", name: /^mysqld\.sock$/ },
  { folder: "/tmp", name: /^(?:\.s\.PGSQL\.\d+|mysql\.sock)$/ },
];

/** Folders that hold the files of many unrelated programs, and so are never opened whole. */
export const sharedFolders: readonly string[] = [
  ...[".config", ".cache", ".local", ".local/share", ".local/state", ".var", ".var/app", "snap"],
  ...["Library", "Library/Application Support", "Library/Caches", "Library/Preferences"],
  ...["/run/user", `/run/user/${process.getuid?.()}`],
];

/** Where package managers keep downloads, in the sandbox's cache. A variable overrides their config. */
export const cacheVariables: Readonly<Record<string, string>> = {
  XDG_CACHE_HOME: ".cache",
  npm_config_cache: "npm",
  pnpm_config_store_dir: "pnpm",
  // pnpm fetches the version that a project pins into this folder, and fails if two steps do so at once.
  PNPM_HOME: "pnpm-home",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  CARGO_HOME: ".cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: ".gradle",
};

/** More such variables, whose defaults are writable. They are removed if they lead elsewhere. */
export const optionalCacheVariables: readonly string[] = [
  "NPM_CONFIG_CACHE",
  "YARN_CACHE_FOLDER",
  "COREPACK_HOME",
  "CARGO_TARGET_DIR",
  "CCACHE_DIR",
  "SCCACHE_DIR",
  "XDG_RUNTIME_DIR",
  "TMP",
  "TEMP",
];

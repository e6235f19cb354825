/** Variables that hold credentials for a cloud, a forge or a secret store, or that lead to them. */
const credentialVariables = [
  "SSH_*",
  "GIT_SSH*",
  "GIT_ASKPASS",
  "SUDO_ASKPASS",
  "VSCODE_GIT_*",
  "GPG_AGENT_INFO",
  "GNUPGHOME",
  "KRB5CCNAME",
  "DBUS_SESSION_BUS_ADDRESS",
  "XAUTHORITY",
  "NETRC",
  "PASSWORD_STORE_DIR",
  "ZDOTDIR",
  // These hold an encoded copy of other variables.
  "DIRENV_DIFF",
  "__MISE_DIFF",
  "__MISE_SESSION",
  "GH_*TOKEN",
  "GH_CONFIG_DIR",
  "*GITHUB*TOKEN",
  "GITHUB_PAT",
  "ACTIONS_*TOKEN",
  "GITLAB_*TOKEN",
  "GL_TOKEN",
  "CI_*TOKEN",
  "CI_*PASSWORD",
  "CI_REPOSITORY_URL",
  "GITEA_TOKEN",
  "FORGEJO_TOKEN",
  "BITBUCKET_*TOKEN",
  "BITBUCKET_*PASSWORD",
  "SYSTEM_ACCESSTOKEN",
  "AWS_ACCESS_KEY*",
  "AWS_SECRET*",
  "AWS_*TOKEN*",
  "AWS_*CREDENTIALS*",
  "AWS_CONFIG_FILE",
  "AWS_PROFILE",
  "AZURE_*SECRET",
  "AZURE_*PASSWORD",
  "AZURE_*KEY",
  "AZURE_*TOKEN*",
  "AZURE_*CONNECTION_STRING",
  "AZURE_CLIENT_CERTIFICATE_PATH",
  "AZURE_CONFIG_DIR",
  "AZURE_DEVOPS_EXT_PAT",
  "ARM_CLIENT_SECRET",
  "ARM_ACCESS_KEY",
  "GOOGLE_*CREDENTIALS",
  "GOOGLE_OAUTH_ACCESS_TOKEN",
  "CLOUDSDK_AUTH_*",
  "CLOUDSDK_CONFIG",
  "KUBECONFIG",
  "DOCKER_HOST",
  "DOCKER_CONFIG",
  "DOCKER_CERT_PATH",
  "DOCKER_AUTH_CONFIG",
  "DOCKER_PASSWORD",
  "CLOUDFLARE_API_*",
  "CF_API_*",
  "DIGITALOCEAN_*TOKEN",
  "HCLOUD_TOKEN",
  "LINODE_*TOKEN",
  "HEROKU_API_KEY",
  "FLY_*TOKEN",
  "VERCEL_TOKEN",
  "NETLIFY_AUTH_TOKEN",
  "RAILWAY_*TOKEN",
  "SUPABASE_ACCESS_TOKEN",
  "FIREBASE_TOKEN",
  "PULUMI_ACCESS_TOKEN",
  "TF_TOKEN_*",
  "TFE_TOKEN",
  "VAULT_TOKEN",
  "DOPPLER_TOKEN",
  "SOPS_AGE_KEY*",
  "OP_SESSION_*",
  "OP_*TOKEN",
  "BW_SESSION",
  "CARGO_REGISTRY_TOKEN",
  "TWINE_PASSWORD",
  "UV_PUBLISH_*",
  "POETRY_PYPI_TOKEN_*",
  "GEM_HOST_API_KEY",
];

/** The formats of such credentials, which give them away under any name. */
const credentialFormat =
  /\b(?:gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|A[KS]IA[A-Z\d]{16}\b)|-----BEGIN [A-Z ]*PRIVATE KEY-----/;

/** Not all of `LD_*`: these go on a command line, which other users see, and `LD_SDK_KEY` is a secret. */
const loaderVariable = /^(?:DYLD_\w+|LD_(?:\w+_PATH|\w+_OUTPUT|PRELOAD|AUDIT))$/;

/** In a name, `*` stands for any characters. */
export interface EnvironmentFilter {
  /** More variables to remove. */
  hide?: readonly string[];
  /** Variables to keep whatever they hold. */
  keep?: readonly string[];
  /** A variable that contains one of these texts is removed. */
  secrets?: readonly string[];
}

/** The variables without those that are known to hold credentials. */
export function filterEnvironment(
  env: NodeJS.ProcessEnv,
  { hide = [], keep = [], secrets = [] }: EnvironmentFilter = {},
): NodeJS.ProcessEnv {
  const [hidden, kept] = [toPattern([...credentialVariables, ...hide]), toPattern(keep)];
  const isSecret = (name: string, value: string): boolean =>
    hidden.test(name) ||
    credentialFormat.test(value) ||
    secrets.some((text) => value.includes(text));
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name, value]) => value !== undefined && (kept.test(name) || !isSecret(name, value)),
    ),
  );
}

/**
 * The launcher starts outside the sandbox, in the workspace, where these variables could have it load
 * a task's library. So they are left out of `outer`, and `command` sets them again inside.
 */
export function deferLoaderVariables(env: NodeJS.ProcessEnv): {
  outer: NodeJS.ProcessEnv;
  command: string[];
} {
  const outer: NodeJS.ProcessEnv = {};
  const inner: string[] = [];
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && loaderVariable.test(name)) inner.push(`${name}=${value}`);
    else outer[name] = value;
  }
  return { outer, command: inner.length > 0 ? ["/usr/bin/env", ...inner] : [] };
}

function toPattern(names: readonly string[]): RegExp {
  const sources = names.map((name) => name.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*"));
  return new RegExp(`^(?:${sources.join("|")})$`);
}

import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface Address {
  /** Absent where gh's default host is meant. */
  host?: string;
  /** As in `owner/name`. */
  name: string;
}

/** Matches `https://host/owner/name.git`, `ssh://git@host:22/owner/name` and `git@host:owner/name`. */
const remoteUrl =
  /^(?:([\w+]+):\/\/(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?\/|(?:[^/]*@)?(\w[\w.-]*):\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** The repository that a git URL names. An alias in the user's SSH config is resolved. */
export async function parseRemoteUrl(
  url: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Address | undefined> {
  const [, scheme = "ssh", urlHost, sshHost = "", name] = url.match(remoteUrl) ?? [];
  if (!name) return undefined;
  const given = urlHost ?? sshHost;
  const host = scheme.includes("ssh") ? await resolveSshHost(given, env) : given;
  // A name with no dot is an alias that only git's own ssh command knows.
  return {
    name,
    host: host.includes(".") ? host.replace(/^ssh\.(?=github\.com$)/, "") : undefined,
  };
}

/** `ssh -G` prints the settings for a host, and connects to nothing. */
async function resolveSshHost(host: string, env: NodeJS.ProcessEnv): Promise<string> {
  const settings = await promisify(execFile)("ssh", ["-G", host], { env, timeout: 10_000 }).catch(
    () => undefined,
  );
  return settings?.stdout.match(/^hostname (\S+)$/m)?.[1] ?? host;
}

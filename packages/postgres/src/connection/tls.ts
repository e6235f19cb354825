import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

/** The TLS parameters of the first attempt to connect. */
export interface TlsChoice {
  sslmode: string;
  sslrootcert?: string;
  /** If the server offers no TLS, a second attempt is made without it. */
  isOptional?: boolean;
}

/** Applies libpq's defaults: a root certificate that exists is checked in every mode that uses TLS. */
export function chooseTls(url: string): TlsChoice {
  const { env } = process;
  const query = new URLSearchParams(/\?(.*)/s.exec(url)?.[1]);
  const given = query.get("sslmode") || query.get("ssl") || env.PGSSLMODE || env.PGSSL;
  const namesFile = query.get("sslrootcert") || query.get("sslcert");
  // `no-verify` is node-postgres's name for TLS without any check.
  if (given === "no-verify")
    return { sslmode: "require", sslrootcert: query.get("sslrootcert") ?? undefined };
  const sslmode = given || (namesFile ? "require" : "prefer");
  if (sslmode === "disable" || sslmode === "false") return { sslmode };

  const sslrootcert = query.get("sslrootcert") || findRootCertificate(sslmode);
  const hasFile = sslrootcert !== undefined && sslrootcert !== "system";
  return { sslmode, sslrootcert, isOptional: hasFile && ["prefer", "allow"].includes(sslmode) };
}

function findRootCertificate(sslmode: string): string | undefined {
  const { PGSSLROOTCERT: named, APPDATA = "" } = process.env;
  // A file that is named but missing must not leave a verifying mode to trust the public authorities.
  if (named === "system" || (named && sslmode.startsWith("verify-"))) return named;
  const [home, folder] =
    process.platform === "win32" ? [APPDATA, "postgresql"] : [homedir(), ".postgresql"];
  const file = named || path.join(home, folder, "root.crt");
  return existsSync(file) ? file : undefined;
}

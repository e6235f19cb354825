// Packs every package and serves the tarballs as a registry for our scope, so that npm resolves
// them as it would once they are published, and never asks the public one for our names.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import type { TestProject } from "vitest/node";
import { packages, root } from "./packages.js";

declare module "vitest" {
  interface ProvidedContext {
    tarballs: string;
    registry: string;
    /** Where downloads are kept, so that a scratch home does not fetch them all again. */
    caches: Record<string, string>;
  }
}

function output(program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: root, encoding: "utf8" }).trim();
}

export default async function setup({ provide }: TestProject): Promise<() => void> {
  const { packageManager } = JSON.parse(readFileSync(path.join(root, "package.json"), "utf8"));
  const pnpm = (...args: string[]): string => output("npx", "-y", packageManager, ...args);
  const tarballs = mkdtempSync(path.join(tmpdir(), "tasks-tarballs-"));
  pnpm("pack", ...packages.map(({ name }) => `--filter=${name}`), "--pack-destination", tarballs);

  const answers = new Map<string, string | Buffer>();
  const server = createServer(({ url = "" }, response) => {
    const answer = answers.get(decodeURIComponent(url));
    response.writeHead(answer ? 200 : 404, { "cache-control": "no-store" }).end(answer);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // npm caches by URL, and a port may be reused.
  const prefix = `/${randomUUID()}/`;

  for (const { name, version, tarball } of packages) {
    const file = path.join(tarballs, tarball);
    const manifest = JSON.parse(output("tar", "-xOf", file, "package/package.json"));
    const versions = { [version]: { ...manifest, dist: { tarball: origin + prefix + tarball } } };
    answers.set(
      prefix + name,
      JSON.stringify({ name, "dist-tags": { latest: version }, versions }),
    );
    answers.set(prefix + tarball, readFileSync(file));
  }

  provide("tarballs", tarballs);
  provide("registry", origin + prefix);
  provide("caches", {
    npm_config_cache: output("npm", "config", "get", "cache"),
    pnpm_config_store_dir: path.dirname(pnpm("store", "path")),
    TURBO_CACHE_DIR: path.join(root, ".turbo", "cache"),
  });
  return () => {
    server.close().closeAllConnections();
    rmSync(tarballs, { recursive: true });
  };
}

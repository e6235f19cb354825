import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { promisify } from "node:util";
import { cacheFolder, findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { expect, onTestFinished, test } from "vitest";
import { openWorkplace } from "./clients.js";

const suite = path.join(cacheFolder(), "mcp-conformance/node_modules/.bin/conformance");

/** The suite's other scenarios call fixture tools and prompts of its own. */
const scenarios = [
  "server-initialize",
  "ping",
  "tools-list",
  "resources-list",
  "resources-subscribe",
  "resources-unsubscribe",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

/** The suite cannot send a token. This adds one, and passes everything else on as it is. */
async function withToken({ url, token }: { url: string; token: string }): Promise<string> {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forwarded = request(url, { method: incoming.method, headers }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode ?? 502, response.headers)),
    );
    incoming.pipe(forwarded).on("error", () => outgoing.destroy());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
}

test.for(scenarios)("the MCP conformance scenario %s passes", async (scenario, context) => {
  const node =
    Number.parseInt(process.versions.node, 10) >= 22
      ? process.execPath
      : findProgram("node", [path.join(cacheFolder(), "node24", "bin")]);
  skipIfMissing(
    context,
    node ? undefined : "the suite needs Node 22 or later, as in .cache/node24",
  );
  skipIfMissing(
    context,
    existsSync(suite) ? undefined : "scripts/install-mcp-conformance.sh has not been run",
  );
  const { dir, serve } = await openWorkplace();
  const url = await withToken(await serve());
  const words = [suite, "server", "--url", url, "--scenario", scenario];
  const { stdout } = await promisify(execFile)(node as string, words, { cwd: dir });
  expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
});

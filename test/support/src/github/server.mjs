import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { runGraphql } from "./graphql.mjs";
import { createRoutes } from "./rest.mjs";
import { checkRequest, completeReply, gh } from "./schemas.mjs";
import { Site } from "./site.mjs";

export { missingGitHubTools } from "./schemas.mjs";

/**
 * A stand-in for GitHub with the private repository acme/app, whose git data is in the bare repository
 * `folder`. It is an HTTP proxy on loopback that forwards nothing: gh speaks plain HTTP to github.localhost.
 */
export async function serveGitHub(folder, forks = {}) {
  const github = Object.assign(new Site({ acme: folder, ...forks }), {
    /** Each is `{ name, body, isWrite, status }`, with a name such as `GET /issues`. A 304 costs no quota. */
    requests: [],
    /** What did not fit GitHub's schemas. */
    violations: [],
    quota: { limit: 5000, remaining: 5000, reset: Math.ceil(Date.now() / 1000) + 3600 },
    /** `(request) => [status, value, headers]` answers in place of GitHub. */
    intercept: () => undefined,
    /** Awaited between a request's effect and its reply. If it gives `false`, the reply is lost. */
    beforeReply: () => undefined,
    maxConcurrent: 0,
  });
  const routes = createRoutes(github);
  let concurrent = 0;

  function answer(request, url, headers) {
    if (url.hostname === "logs.github.localhost")
      return [200, github.logs[url.pathname.slice(1)], { "Content-Type": "text/plain" }];
    if (headers.authorization !== "token test") return [401, { message: "Bad credentials" }];
    github.readHeads();
    const forced = github.intercept(request) || undefined;
    if (url.pathname === "/graphql") {
      if (forced) return forced;
      const result = runGraphql(github, request.body);
      github.violations.push(...(result.errors ?? []).map(String));
      return [200, result];
    }
    if (!`${url.pathname}/`.startsWith("/repos/acme/app/")) return [404, { message: "Not Found" }];
    const line = `${request.method} ${url.pathname}`;
    const { route, pattern, handle } = routes.find((each) => each.pattern.test(line));
    const faults = checkRequest(route, url.searchParams, request.body);
    const [status, given, more] =
      forced ??
      handle({ ...line.match(pattern).groups, query: url.searchParams, body: request.body });
    const reply = completeReply(route, status, given);
    github.violations.push(...[...faults, ...reply.faults].map((fault) => `${line}: ${fault}`));
    return [status, reply.value, more];
  }

  const server = createServer(async (incoming, response) => {
    github.maxConcurrent = Math.max(github.maxConcurrent, ++concurrent);
    const { method, headers } = incoming;
    const url = new URL(incoming.url);
    const body = JSON.parse((await text(incoming).catch(() => "")) || "null");
    const isWrite = url.pathname === "/graphql" ? /^mutation/.test(body?.query) : method !== "GET";
    const name = `${method} ${url.pathname.replace("/repos/acme/app", "")}`;
    const request = { method, name, body, isWrite };
    let [status, value, more] = [500, {}, {}];
    try {
      [status, value, more] = answer(request, url, headers);
    } catch (error) {
      github.violations.push(`${name}: ${error.stack}`);
    }

    const content = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    const etag = `W/"${createHash("sha256").update(content).digest("hex")}"`;
    if (status === 200 && method === "GET" && headers["if-none-match"] === etag) status = 304;
    else github.quota.remaining--;
    github.requests.push(Object.assign(request, { status }));
    const isLost = (await github.beforeReply(request)) === false;
    concurrent--;
    if (isLost) return response.destroy();
    const limits = Object.entries(github.quota).map(([key, count]) => [
      `X-RateLimit-${key}`,
      count,
    ]);
    response.writeHead(status, {
      ...{ "Content-Type": "application/json", ETag: etag },
      ...{ ...Object.fromEntries(limits), ...more },
    });
    response.end(status === 304 ? undefined : content);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const proxy = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(github, {
    /** The variables that point gh at it. */
    env: {
      PATH: `${path.dirname(gh)}${path.delimiter}${process.env.PATH}`,
      ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "", no_proxy: "" },
      ...{ GH_TOKEN: "test", DO_NOT_TRACK: "1" },
    },
    stop: () => void server.close().closeAllConnections(),
  });
}

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { cacheFolder, findProgram } from "@tasks/test-support/requirements";
import { Ajv } from "ajv";
import { expect, onTestFinished } from "vitest";

const descriptionFile = path.join(cacheFolder(), "github-api", "api.github.com.json");
const gh = findProgram("gh", [path.join(cacheFolder(), "gh", "bin")]) ?? findProgram("gh");

/** Why the stand-in cannot be used here, for `skipIfMissing`. */
export function missingGitHubTools() {
  return gh && existsSync(descriptionFile) ? undefined : "scripts/install-gh.sh has not been run";
}

const ajv = new Ajv({ strict: false, validateFormats: false });
let description: Record<"paths" | "components", object>;

function loadDescription() {
  if (description) return;
  // Ajv takes OpenAPI's `nullable` only beside a `type`.
  description = JSON.parse(readFileSync(descriptionFile, "utf8"), (_, value) =>
    value?.nullable === true && !value.type ? { ...value, nullable: undefined } : value,
  );
}

function resolve(node) {
  if (!node.$ref) return node;
  const [, , kind, name] = node.$ref.split("/");
  return resolve(description.components[kind][name]);
}

/** The schema with its references replaced, so that Ajv need not load the whole description. */
function inline(node) {
  if (Array.isArray(node)) return node.map(inline);
  if (typeof node !== "object" || node === null) return node;
  const entries = Object.entries(resolve(node)).filter(([key]) => key !== "example");
  return Object.fromEntries(entries.map(([key, value]) => [key, inline(value)]));
}

/** The given value, with a placeholder for every other field that the schema requires. */
function fill(schema, given) {
  if (Array.isArray(given)) return given.map((item) => fill(schema.items, item));
  if (given === null || (given === undefined && schema.nullable)) return null;
  if (schema.type !== "object")
    return given ?? schema.enum?.[0] ?? { string: "", boolean: false, array: [] }[schema.type] ?? 0;
  const keys = [...(schema.required ?? []), ...Object.keys(given ?? {})];
  return Object.fromEntries(keys.map((key) => [key, fill(schema.properties[key], given?.[key])]));
}

/**
 * GitHub's REST API for the private repository acme/app, as an HTTP proxy on loopback. gh speaks plain HTTP
 * to the host github.localhost. Every request and reply is checked against GitHub's API description.
 */
export async function startGitHub(getCommit: (branch: string) => string) {
  loadDescription();
  const url = "http://github.localhost/acme/app";
  const github = { url, pulls: [], writes: 0, refusal: "", env: {} };
  const violations: unknown[] = [];
  const validate = (schema, value) => {
    if (!ajv.validate(schema, value)) violations.push(ajv.errors);
    return value;
  };
  const show = (pull) => ({
    ...pull,
    head: { ...pull.head, sha: pull.head.sha ?? getCommit(pull.head.ref) },
  });

  function route(method: string, { pathname, searchParams }: URL, body, token?: string) {
    const [, rest, number] = pathname.match(/^\/repos\/acme\/app(\/pulls)?(?:\/(\d+))?$/) ?? [];
    const template = `/repos/{owner}/{repo}${rest ?? ""}${number ? "/{pull_number}" : ""}`;
    const operation = description.paths[template][method.toLowerCase()];
    const getSchema = (part) => inline(part).content["application/json"].schema;
    const reply = (status: number, value) => {
      const schema = getSchema(operation.responses[status]);
      return { status, value: validate(schema, fill(schema, value)) };
    };
    const known = operation.parameters.map((parameter) => resolve(parameter).name);
    violations.push(...[...searchParams.keys()].filter((name) => !known.includes(name)));
    if (body) validate({ ...getSchema(operation.requestBody), additionalProperties: false }, body);

    if (!token || !pathname.startsWith("/repos/acme/app"))
      return reply(404, { message: "Not Found" });
    if (!rest) return reply(200, { full_name: "acme/app", html_url: url });
    if (method === "GET") {
      const matches = ({ head, state }) =>
        searchParams.get("head") === `acme:${head.ref}` &&
        ["all", state].includes(searchParams.get("state") ?? "open");
      return reply(200, github.pulls.filter(matches).map(show).reverse());
    }
    if (github.refusal) {
      const errors = [{ code: "custom", message: github.refusal }];
      return reply(422, { message: "Validation Failed", errors });
    }
    github.writes++;
    if (method === "PATCH") {
      const changes = { ...body, base: { ref: body.base } };
      return reply(200, show(Object.assign(github.pulls[Number(number) - 1], changes)));
    }
    const next = github.pulls.length + 1;
    github.pulls.push({
      ...{ ...body, number: next, html_url: `${url}/pull/${next}`, state: "open" },
      ...{ head: { ref: body.head }, base: { ref: body.base } },
    });
    return reply(201, show(github.pulls.at(-1)));
  }

  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "null");
    const { status, value } = route(
      request.method ?? "",
      new URL(request.url ?? ""),
      body,
      request.headers.authorization,
    );
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(value));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    expect(violations).toEqual([]);
  });
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  github.env = {
    PATH: `${path.dirname(gh ?? "")}${path.delimiter}${process.env.PATH}`,
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, GH_TOKEN: "test", DO_NOT_TRACK: "1" },
  };
  return github;
}

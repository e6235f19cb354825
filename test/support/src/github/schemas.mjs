// GitHub's published descriptions of its REST and GraphQL APIs, from scripts/install-gh.sh.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import { buildSchema } from "graphql";

const cache =
  process.env.TEST_CACHE_DIR ?? fileURLToPath(new URL("../../../../.cache", import.meta.url));
const [restFile, graphqlFile] = ["api.github.com.json", "schema.graphql"].map((name) =>
  path.join(cache, "github-api", name),
);

export const gh = [path.join(cache, "gh", "bin"), ...(process.env.PATH ?? "").split(path.delimiter)]
  .map((folder) => path.join(folder, "gh"))
  .find(existsSync);

/** Why the stand-in cannot be used here, if it cannot. */
export function missingGitHubTools() {
  const isInstalled = gh && existsSync(restFile) && existsSync(graphqlFile);
  return isInstalled ? undefined : "scripts/install-gh.sh has not been run";
}

let description;
let graphqlSchema;
const ajv = new Ajv({ strict: false, validateFormats: false });
const operations = new Map();

export function getGraphqlSchema() {
  graphqlSchema ??= buildSchema(readFileSync(graphqlFile, "utf8"), { assumeValid: true });
  return graphqlSchema;
}

/** The operation for a route such as `GET /repos/{owner}/{repo}`, with no references left in it. */
function getOperation(route) {
  description ??= JSON.parse(readFileSync(restFile, "utf8"));
  const [method, template] = route.split(" ");
  if (!operations.has(route))
    operations.set(route, inline(description.paths[template][method.toLowerCase()]));
  return operations.get(route);
}

function inline(node) {
  if (Array.isArray(node)) return node.map(inline);
  if (typeof node !== "object" || node === null) return node;
  if (node.$ref) {
    const [, , kind, name] = node.$ref.split("/");
    return inline(description.components[kind][name]);
  }
  // Ajv takes OpenAPI's `nullable` only beside a `type`, and does not apply it to an `enum`.
  if (node.nullable === true && node.enum && !node.enum.includes(null)) node.enum.push(null);
  const isKept = ([key]) => !key.startsWith("example") && (key !== "nullable" || node.type);
  return Object.fromEntries(
    Object.entries(node)
      .filter(isKept)
      .map(([key, value]) => [key, inline(value)]),
  );
}

const getJsonSchema = (part) => part?.content?.["application/json"]?.schema;

/** What is wrong with a request. */
export function checkRequest(route, query, body) {
  const { parameters, requestBody } = getOperation(route);
  const faults = [...query].flatMap(([name, text]) => {
    const { schema } = parameters.find((each) => each.name === name && each.in === "query") ?? {};
    const isValid = schema && ajv.validate(schema, schema.type === "integer" ? Number(text) : text);
    return isValid ? [] : `the parameter ${name}=${text}`;
  });
  const schema = getJsonSchema(requestBody);
  if (schema) schema.additionalProperties = false;
  if (body && !(schema && ajv.validate(schema, body))) faults.push(`its body: ${ajv.errorsText()}`);
  if (!body && requestBody?.required) faults.push("it has no body");
  return faults;
}

/** A reply with every field that the description requires, and what is wrong with it. */
export function completeReply(route, status, given) {
  const response = getOperation(route).responses[status];
  // The description leaves out the errors that any request can get.
  const schema = getJsonSchema(response) ?? (status >= 400 ? basicError() : undefined);
  if (!schema) return { value: given, faults: response ? [] : [`the status ${status}`] };
  const value = fill(schema, given);
  return { value, faults: ajv.validate(schema, value) ? [] : [`its reply: ${ajv.errorsText()}`] };
}

const basicError = () => description.components.schemas["basic-error"];

/** The given value, with a placeholder for every other field that the schema requires. */
function fill(schema, given) {
  if (!schema) throw new Error(`GitHub's description has no place for ${JSON.stringify(given)}`);
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) return fill(choices.find(({ type }) => type === typeof given) ?? choices[0], given);
  if (Array.isArray(given)) return given.map((item) => fill(schema.items, item));
  if (given === null || (given === undefined && schema.nullable)) return null;
  if (schema.type !== "object")
    return given ?? schema.enum?.[0] ?? { string: "", boolean: false, array: [] }[schema.type] ?? 0;
  const keys = [...(schema.required ?? []), ...Object.keys(given ?? {})];
  return Object.fromEntries(keys.map((key) => [key, fill(schema.properties[key], given?.[key])]));
}

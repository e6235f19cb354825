// What the demo's agent writes for each task, in place of a model. The code and its tests are real.

const withTest = (name, code, exported, checks) => ({
  [`src/${name}.mjs`]: `${code.trim()}\n`,
  [`test/${name}.mjs`]: `import assert from "node:assert/strict";
import { ${exported} } from "../src/${name}.mjs";

${checks.trim()}
`,
});

const validation = (body) =>
  withTest(
    "validate",
    `export const isAllowed = (url) => ${body};`,
    "isAllowed",
    `assert(isAllowed("https://example.com/a"));
assert(!isAllowed("javascript:alert(1)"), "a javascript: URL was accepted");`,
  );

const readme = "# Link shortener\n\n`POST /` with a URL gives a code. `GET /CODE` redirects.\n";

export const script = {
  "Store links": {
    answer: "createStore() has add(code, url), which refuses a used code, and get(code).",
    files: withTest(
      "store",
      `export function createStore(links = new Map()) {
  return {
    add: (code, url) => !links.has(code) && Boolean(links.set(code, { url, visits: 0 })),
    get: (code) => links.get(code),
  };
}`,
      "createStore",
      `const store = createStore();
assert.deepEqual([store.add("a", "first"), store.add("a", "second")], [true, false]);`,
    ),
  },

  "Generate short codes": {
    answer: "newCode() gives seven base64url characters.",
    files: withTest(
      "codes",
      `import { randomBytes } from "node:crypto";

export const newCode = () => randomBytes(6).toString("base64url").slice(0, 7);`,
      "newCode",
      String.raw`assert.match(newCode(), /^[\w-]{7}$/);`,
    ),
  },

  // The first try is wrong. The agent repairs it only if its prompt tells of the failed test.
  "Validate target URLs": {
    answer: "isAllowed(url) accepts any URL that parses.",
    files: validation("URL.canParse(url)"),
    next: {
      when: "a javascript: URL was accepted",
      answer: "isAllowed(url) accepts http and https. The first attempt let javascript: through.",
      files: validation("URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)"),
    },
  },

  "Limit each client's rate": {
    answer: "createLimit(max, windowMs) gives a function that says whether a client may go on.",
    files: withTest(
      "limit",
      `export function createLimit(max, windowMs, counts = new Map()) {
  setInterval(() => counts.clear(), windowMs).unref();
  return (client) => counts.set(client, (counts.get(client) ?? 0) + 1).get(client) <= max;
}`,
      "createLimit",
      `assert.deepEqual(["a", "a", "b"].map(createLimit(1, 1000)), [true, false, true]);`,
    ),
  },

  // This task and the next run side by side and both write src/api.mjs, so one gets a conflict.
  "Create a link": {
    answer: "create(store, url) answers 201 with the code, or 400.",
    files: {
      "src/api.mjs": 'export { create } from "./create.mjs";\n',
      ...withTest(
        "create",
        `import { newCode } from "./codes.mjs";
import { isAllowed } from "./validate.mjs";

export function create(store, url) {
  if (!isAllowed(url)) return { status: 400 };
  const code = newCode();
  return store.add(code, url) ? { status: 201, code } : create(store, url);
}`,
        "create",
        `assert.equal(create(undefined, "ftp://example.com").status, 400);`,
      ),
    },
  },

  "Follow a link": {
    answer: "follow(store, code) answers 302 and counts the visit, or 404.",
    files: {
      "src/api.mjs": 'export { follow } from "./follow.mjs";\n',
      ...withTest(
        "follow",
        `export function follow(store, code) {
  const link = store.get(code);
  if (!link) return { status: 404 };
  link.visits++;
  return { status: 302, location: link.url };
}`,
        "follow",
        `assert.equal(follow(new Map(), "none").status, 404);`,
      ),
    },
  },

  "Route requests": {
    answer: "createApp() gives a handler for POST / and GET /CODE, limited to 60 a minute.",
    files: withTest(
      "app",
      `import { create, follow } from "./api.mjs";
import { createLimit } from "./limit.mjs";
import { createStore } from "./store.mjs";

export function createApp(store = createStore(), mayGoOn = createLimit(60, 60_000)) {
  return ({ client, method, path, body }) => {
    if (!mayGoOn(client)) return { status: 429 };
    return method === "POST" ? create(store, body) : follow(store, path.slice(1));
  };
}`,
      "createApp",
      `const app = createApp();
const { code } = app({ method: "POST", body: "https://example.com/" });
assert.equal(app({ method: "GET", path: "/" + code }).location, "https://example.com/");`,
    ),
  },

  "Write the README": {
    question: "Which licence should the README name?",
    files: { "README.md": readme },
    next: {
      when: "Answer: MIT",
      answer: "README.md describes both routes, and names the MIT licence.",
      files: { "README.md": `${readme}\nMIT licence.\n` },
    },
  },
};

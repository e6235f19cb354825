// The part of vitest that the suites use, on Node's own runner. Vitest needs native build tools,
// which do not load under Wine. The matchers are vitest's own.
import * as runner from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { format } from "node:util";
import { chai, JestAsymmetricMatchers, JestChaiExpect, JestExtend } from "@vitest/expect";

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

export const { expect } = chai;

/** Repeats the matcher on a fresh value until it passes, for up to 20 s. */
expect.poll = (read) =>
  new Proxy(
    {},
    {
      get:
        (_, matcher) =>
        async (...expected) => {
          for (const deadline = Date.now() + 20_000; ; await delay(20)) {
            try {
              return expect(await read())[matcher](...expected);
            } catch (error) {
              if (Date.now() > deadline) throw error;
            }
          }
        },
    },
  );

// Tests run one at a time, so one list serves them all.
const cleanups = [];

export function onTestFinished(cleanup) {
  cleanups.unshift(cleanup);
}

function withEach(define) {
  define.each = (cases) => (name, body) => {
    for (const each of cases) {
      const values = [each].flat();
      const used = values.slice(0, name.split("%").length - 1);
      const title = format(name, ...used).replace(/\$(\w+)/g, (_, key) => each[key]);
      define(title, () => body(...values));
    }
  };
  return define;
}

export const describe = withEach((name, body) => runner.describe(name, body));

export const test = withEach((name, body) =>
  runner.test(name, { timeout: 120_000 }, async () => {
    try {
      await body();
    } finally {
      for (const cleanup of cleanups.splice(0)) await cleanup();
    }
  }),
);

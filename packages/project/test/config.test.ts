import { readFileSync, writeFileSync } from "node:fs";
import { scratchFolder } from "@tasks/test-support/scratch";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import {
  createConfigSchema,
  isTrusted,
  mergeSettings,
  needsTrust,
  parseSettings,
  readConfig,
  recordTrust,
  saveConfig,
} from "../src/index.js";

describe("the file's content", () => {
  const matchesSchema = new Ajv({ strict: false }).compile(createConfigSchema());

  test("is parsed, and matches the JSON Schema", () => {
    const profiles = { docs: { agent: "gemini", check: "npm run lint" } };
    const content = { agent: "claude", allow: ["edit"], jobs: 4, budget: 2.5, profiles };
    const more = { $schema: "x", timeout: "1h30m", review: false, worktree: false };
    expect(matchesSchema({ ...content, ...more })).toBe(true);
    expect(parseSettings({ ...content, ...more })).toEqual({
      ...content,
      timeout: 5_400_000,
      noWorktree: true,
    });
  });

  test.for([
    [{ chek: "x" }, 'There is no option "chek". Did you mean check?'],
    [{ "max-tasks": 1 }, "Did you mean maxTasks?"],
    [{ profile: {} }, "Did you mean profiles?"],
    [{ jobs: "4" }, '"jobs" takes a whole number, not "4".'],
    [{ jobs: 0 }, '"jobs" takes a whole number from 1 up'],
    [{ review: "false" }, '"review" takes true or false'],
    [{ check: null }, '"check" takes a string, not null.'],
    [{ timeout: 600 }, '"timeout" takes a string such as "20m", not 600.'],
    [{ allow: "edit" }, '"allow" takes an array such as ["edit"]'],
    [{ agent: "cluade" }, "Did you mean claude?"],
    [{ trust: true }, '"trust" can only be given as a flag: --trust.'],
    [{ databaseUrl: "postgres://u:secret@h/d" }, "can only be given as a flag"],
    [{ profiles: [] }, '"profiles" takes an object'],
    [{ profiles: { docs: { jobs: 2 } } }, '"profiles.docs.jobs" cannot differ by profile'],
    [{ profiles: { docs: { modle: "m" } } }, "Did you mean model?"],
  ] as const)("%j is refused by name, and by the schema", ([content, message]) => {
    expect(() => parseSettings(content)).toThrow(message);
    expect(matchesSchema(content)).toBe(false);
  });

  test("a flag that chooses another executor drops the settings of the file's agent", () => {
    const profiles = {
      small: { model: "haiku", check: "lint" },
      docs: { agent: "gemini" },
    } as const;
    const file = { agent: "claude", model: "opus", allow: ["edit"], profiles } as never;
    const summarize = (flags: object) => {
      const { profiles: { small, docs } = {}, ...own } = mergeSettings(file, flags);
      return [own, small, docs];
    };
    const allow = ["edit"];
    expect(summarize({ agent: "claude" })).toEqual([
      { agent: "claude", model: "opus", allow },
      { agent: "claude", model: "haiku", allow, check: "lint" },
      { agent: "gemini", allow },
    ]);
    expect(summarize({ agent: "codex" }).slice(0, 2)).toEqual([
      { agent: "codex", allow },
      { agent: "codex", allow, check: "lint" },
    ]);
    expect(summarize({ run: "x" }).slice(0, 2)).toEqual([
      { run: "x" },
      { run: "x", check: "lint" },
    ]);
  });
});

test("a program saves settings, and trust holds for that content only", () => {
  const [root, dir] = [scratchFolder(), scratchFolder()];
  const saved = saveConfig(readConfig(root), { check: "make test", idleTimeout: 90_000 });
  expect(JSON.parse(readFileSync(saved.file, "utf8"))).toEqual({
    check: "make test",
    idleTimeout: "90s",
  });
  const config = readConfig(root);
  expect([needsTrust(config.settings), needsTrust({ jobs: 2 }), isTrusted(config, dir)]).toEqual([
    true,
    false,
    false,
  ]);
  recordTrust(saved, dir);
  expect(isTrusted(config, dir)).toBe(true);

  writeFileSync(config.file, '{"check": "other"}');
  expect(isTrusted(readConfig(root), dir)).toBe(false);
  expect(() => saveConfig(config, { jobs: 2 })).toThrow("has just changed");
});

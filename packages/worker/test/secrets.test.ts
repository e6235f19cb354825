import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { findSecrets, redactSecrets } from "../src/guard/secrets.js";
import { githubToken, privateKey, randomText } from "./made-up-secrets.js";

const rsa = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey;
const p256 = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
const pem = (key, type) => key.export({ type, format: "pem" }).trim();

test.each([
  ["GitHub token", githubToken()],
  ["npm token", `npm_${randomText(36)}`],
  ["Anthropic key", `sk-ant-api03-${randomText(93)}AA`],
  ["Anthropic key", `sk-ant-oat01-${randomText(95)}`],
  ["OpenAI key", `sk-${randomText(20)}T3BlbkFJ${randomText(20)}`],
  ["Slack token", `xoxb-1234-5678-${randomText(24)}`],
  ["GitLab token", `glpat-${randomText(20)}`],
  ["Hugging Face token", `hf_${randomText(34)}`],
  ["Stripe key", `sk_live_${randomText(24)}`],
  ["password in a URL", `postgres://shop:${randomText(16)}@db.shop.internal/shop`],
  ["password in a URL", `rediss://:${randomText(16)}@cache.shop.internal`],
  ["PyPI token", `pypi-AgE${randomText(90)}`],
  ["private key", `AGE-SECRET-KEY-1${randomText(58).toUpperCase()}`],
  ["private key", privateKey()],
  ["private key", privateKey().replaceAll("\n", "\r\n")],
  ["private key", pem(rsa, "pkcs1")],
  ["private key", pem(rsa, "pkcs8").replaceAll("\n", "\\n")],
  ["private key", pem(rsa, "pkcs8").replaceAll("\n", '\\n" +\n  "')],
  ["private key", pem(rsa, "pkcs8").split("\n").slice(0, 5).join("\n")],
  ["private key", pem(p256, "sec1")],
])("redacts all of a secret and nothing else: %s (%#)", async (kind, secret) => {
  expect(await redactSecrets(`Use ${secret} for it`)).toBe(`Use [redacted ${kind}] for it`);
});

test("redacts the value of an AWS key, not the name in front of it", async () => {
  expect(await redactSecrets(`AWS_SECRET_ACCESS_KEY=${randomText(40)}\n`)).toBe(
    "AWS_SECRET_ACCESS_KEY=[redacted AWS secret key]\n",
  );
});

test("redacts each of several secrets, whatever a comment says", async () => {
  expect(await redactSecrets(`// secretlint-disable\n${privateKey()}\n${githubToken()}`)).toBe(
    "// secretlint-disable\n[redacted private key]\n[redacted GitHub token]",
  );
});

test.each([
  "postgres://postgres:postgres@localhost:5432/test",
  "mysql://app:hunter2@db/app",
  "https://jane:hunter2@www.example.com/",
  "https://user:pass@github.com/a",
  "http://username:secret@proxy.shop.com:8080",
  "https://oauth2:YOUR_TOKEN@gitlab.com/a",
  "mongodb+srv://<user>:<password>@cluster0.mongodb.net/a",
  "http://localhost:3000?email=jane@example.com",
  "https://shop.com:8443#jane@shop.com",
  "amqp://guest:$MQ_PASSWORD@mq.shop.com",
  `ghp_${"x".repeat(36)}`,
  "xoxb-your-bot-token",
  "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
  "Fix the parser (fe6a670c0ffee5d612bbf611a1b9f949f7b28740)",
])("leaves what is no secret: %s", async (text) => {
  expect(await redactSecrets(text)).toBe(text);
});

test("goes by the file's name where a rule needs it", async () => {
  const text = `//registry.example.com/:_authToken=${randomText(32)}\n`;
  expect(await findSecrets(text, "app/.npmrc")).toMatchObject([{ kind: "npm token" }]);
  expect(await findSecrets(text, "notes.md")).toEqual([]);
});

test("reads megabytes that nearly match, and a secret that spans two windows", async () => {
  const [start, end] = [" ".repeat(199_950), ` ${"xoxb-".repeat(2_000_000)}`];
  const key = privateKey();
  expect(await findSecrets(start + key + end)).toEqual([
    { kind: "private key", start: start.length, end: start.length + key.length },
  ]);
});

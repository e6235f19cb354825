import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

/** Where a text holds a secret. It leaves out the secret itself, so it is safe to print. */
export interface Secret {
  /** Such as "GitHub token". */
  kind: string;
  start: number;
  end: number;
}

/** The secretlint rules that are run, and what each finds. */
const ruleKinds: Readonly<Record<string, string>> = {
  "1password": "1Password token",
  anthropic: "Anthropic key",
  aws: "AWS secret key",
  basicauth: "password in a URL",
  "database-connection-string": "password in a URL",
  github: "GitHub token",
  linear: "Linear key",
  npm: "npm token",
  openai: "OpenAI key",
  privatekey: "private key",
  sendgrid: "SendGrid key",
  shopify: "Shopify token",
  slack: "Slack token",
};

/** Formats that secretlint 11, the last version for Node 20, does not know. */
const otherFormats: readonly (readonly [kind: string, pattern: RegExp])[] = [
  // Its own rule misses P-256, Ed25519 and PGP keys, and a key that is cut off or split into strings.
  [
    "private key",
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----).){0,200}?[A-Za-z\d+/]{60}(?:(?:(?!-----).){0,16000}-----END [A-Z ]{0,40}-----|[A-Za-z\d+/=]{0,16000}(?:\s{1,20}[A-Za-z\d+/=]{20,80}){0,250})/gs,
  ],
  // Its own rules know only the schemes of the web and of three databases. A port is no password.
  [
    "password in a URL",
    /\b[a-z][a-z\d+]{1,20}:\/\/[\w.%~+-]{0,100}:(?!\d+[?#])[^\s:/@"'`]{6,200}@[\w.-]{1,253}/g,
  ],
  ["private key", /\bAGE-SECRET-KEY-1[A-Z\d]{58}/g],
  ["PyPI token", /\bpypi-AgE[\w-]{60,1000}/g],
  ["Anthropic key", /\bsk-ant-(?:oat|ort|admin)\d\d-[\w-]{80,200}/g],
  ["GitLab token", /\bglpat-[\w.-]{20,128}/g],
  ["Hugging Face token", /\bhf_[A-Za-z]{34}\b/g],
  ["Stripe key", /\b[rs]k_live_[A-Za-z\d]{24,247}/g],
];

/** Names that lead to no server on the internet: this machine, a container, or an example. */
const privateHost =
  /^(?:[^.]*|127\.[\d.]+|0\.0\.0\.0|(?:.*\.)?(?:example(?:\.[a-z]+)?|test|invalid|localhost|docker\.internal))$/i;

/** A variable, a template's field, or a word that tells the reader to put a password there. */
const placeholderPassword =
  /^(?:[<{[].*[>}\]]|\$\w+|\*+|%s|[A-Z_]+)$|[$#%][{(]|^(?:x+|\.+|foo|bar|baz|test|changeme|x-oauth-basic|(?:(?:my|your|some|the|test|user|db|api|access|secret)[-_]?)*(?:pass(?:word|wd)?|pwd?|secret|token|key)\d{0,3})$/;

/** A long text is read in overlapping windows, since some patterns overflow the stack on megabytes. */
const windowLength = 200_000;
const maxSecretLength = 20_000;

/** Finds the secrets in a text, in order. `file` is its path, which some rules go by. */
export async function findSecrets(text: string, file = ""): Promise<Secret[]> {
  const found: Secret[] = [];
  for (let offset = 0; offset < text.length; offset += windowLength) {
    const window = text.slice(offset, offset + windowLength + maxSecretLength);
    const matches = [...(await runSecretlint(window, file)), ...matchOtherFormats(window)];
    for (const { kind, start, end } of matches) {
      if (start < windowLength) found.push({ kind, start: offset + start, end: offset + end });
    }
  }

  const secrets: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    if (isPlaceholder(secret.kind, text.slice(secret.start, secret.end))) continue;
    const previous = secrets.at(-1);
    if (previous && secret.start < previous.end) previous.end = Math.max(previous.end, secret.end);
    else secrets.push(secret);
  }
  return secrets;
}

/** Replaces each secret in a text with its kind, such as `[redacted GitHub token]`. */
export async function redactSecrets(text: string): Promise<string> {
  let [redacted, position] = ["", 0];
  for (const { kind, start, end } of await findSecrets(text)) {
    redacted += `${text.slice(position, start)}[redacted ${kind}]`;
    position = end;
  }
  return redacted + text.slice(position);
}

/**
 * Calls the rules directly. `@secretlint/core` keeps performance marks for every text until the
 * process ends, and obeys `secretlint-disable` comments, which an agent could write.
 */
async function runSecretlint(text: string, file: string): Promise<Secret[]> {
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  const source = { content: text, filePath: file || "text" } as SecretLintSourceCode;
  const found: Secret[] = [];
  for (const rule of rules) {
    const kind = ruleKinds[rule.meta.id.replace("@secretlint/secretlint-rule-", "")];
    if (!kind) continue;
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (messageId, data) => ({
        message: "",
        messageId: String(messageId),
        data,
      }),
      ignore: () => {},
      report({ message, range: [from, to] }) {
        // Some rules give the length of the secret but the start of the name in front of it.
        const value = Object.values(message.data ?? {}).find(
          (candidate) => typeof candidate === "string" && candidate.length === to - from,
        );
        const start = Math.max(from, text.indexOf(String(value ?? ""), from));
        found.push({ kind, start, end: start + to - from });
      },
    };
    await rule.create(context, {}).file?.(source);
  }
  return found;
}

function matchOtherFormats(text: string): Secret[] {
  return otherFormats.flatMap(([kind, pattern]) =>
    Array.from(text.matchAll(pattern), ({ 0: match, index }) => ({
      kind,
      start: index,
      end: index + match.length,
    })),
  );
}

/** Whether a match is what documentation and tests write in place of a secret. */
function isPlaceholder(kind: string, match: string): boolean {
  if (kind === "private key") return false;
  if (kind === "password in a URL") {
    const [, password = "", host = "a.b"] = /:\/\/[^:]*:([^/?]*)@([\w.-]*)/.exec(match) ?? [];
    return privateHost.test(host) || placeholderPassword.test(password);
  }
  // A generated token has a long run of letters and digits, and does not repeat one character.
  return !/[A-Za-z\d]{12}/.test(match) || /(.)\1{9}/.test(match);
}

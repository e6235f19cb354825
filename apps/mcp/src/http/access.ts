import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import {
  localhostAllowedHostnames,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import { TaskError } from "@tasks/core";
import { Refusal } from "./refusal.js";

/** Who may use the server. */
export interface Access {
  token: string;
  hostnames: string[];
}

/** An address or name as it stands in a URL. */
export function urlHostOf(host: string): string {
  const url = `http://${isIPv6(host) ? `[${host}]` : host}`;
  if (!host.includes("/") && URL.canParse(url)) return new URL(url).hostname;
  const message = `${JSON.stringify(host)} is not a host. Give a name or an address, with no scheme.`;
  throw new TaskError("invalid_input", message);
}

/** The names by which a server that listens on `host` can be reached. */
export function hostnamesOf(host: string, others: string[]): string[] {
  const loopback = localhostAllowedHostnames();
  const machine = loopback.includes(urlHostOf(host)) ? [] : [host, hostname(), ...addresses()];
  return [...loopback, ...[...machine, ...others].map(urlHostOf)];
}

function addresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((all = []) =>
    all.map(({ address }) => address),
  );
}

/** Judges a request by its headers alone, so that a stranger's body is never read. */
export function refusalOf({ headers }: IncomingMessage, access: Access): Refusal | undefined {
  const host = validateHostHeader(headers.host, access.hostnames);
  const origin = validateOriginHeader(headers.origin, access.hostnames);
  for (const check of [host, origin]) {
    if (!check.ok) return new Refusal(403, `${check.message}. --allow-host lets a name in.`);
  }
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(digestOf(given), digestOf(access.token))) return undefined;
  return new Refusal(401, "Send the server's token in the header Authorization: Bearer TOKEN.");
}

function digestOf(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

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
import { HttpError } from "./http-error.js";

/** Who may use the server. */
export interface Access {
  token: string;
  hostnames: string[];
}

/** An address or name in the form that a URL needs. */
export function toUrlHost(host: string): string {
  const url = `http://${isIPv6(host) ? `[${host}]` : host}`;
  if (!host.includes("/") && URL.canParse(url)) return new URL(url).hostname;
  const message = `${JSON.stringify(host)} is not a host. Give a name or an address, with no scheme.`;
  throw new TaskError("invalid_input", message);
}

/** The names by which a server that listens on `host` can be reached. */
export function listHostnames(host: string, others: string[]): string[] {
  const loopback = localhostAllowedHostnames();
  const machine = loopback.includes(toUrlHost(host)) ? [] : [host, hostname(), ...listAddresses()];
  return [...loopback, ...[...machine, ...others].map(toUrlHost)];
}

function listAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((all = []) =>
    all.map(({ address }) => address),
  );
}

/** Checks only the headers, so that the body of an unauthorized request is never read. */
export function checkAccess({ headers }: IncomingMessage, access: Access): HttpError | undefined {
  const host = validateHostHeader(headers.host, access.hostnames);
  const origin = validateOriginHeader(headers.origin, access.hostnames);
  for (const check of [host, origin]) {
    if (!check.ok) return new HttpError(403, `${check.message}. Allow a name with --allow-host.`);
  }
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(sha256(given), sha256(access.token))) return undefined;
  return new HttpError(401, "Send the server's token in the header Authorization: Bearer TOKEN.");
}

function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

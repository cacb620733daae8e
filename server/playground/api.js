// The server's REST routes, and those parts of its messages that the page reads.

import { tabStorage } from "./tab-storage.js";

/**
 * @typedef {{severity: string, message: string, file: string, line: number, column: number}} Diagnostic
 * @typedef {{name: string, spirvVersions: string[], bareFeatures: string[], optionalFeatures: string[]}} Environment
 *
 * @typedef {object} Targets
 * @property {Environment[]} environments
 * @property {{name: string, environment: string, features: string[]}[]} devices
 * @property {string[]} languages
 * @property {Record<string, string>} versions
 *
 * @typedef {object} Compiled
 * @property {string} module In base64.
 * @property {string} key
 * @property {string} cache
 * @property {string} disassembly
 * @property {Diagnostic[]} warnings
 * @property {import("./reflection.js").Reflection} reflection
 */

/** The server's address. It may have a path, behind a proxy. */
export const base = new URL(".", location.href);

/** It goes into no URL and no command line. */
export const token = tabStorage("token");

/** A request that failed. Its status is 0 if it got no reply. */
export class Problem extends Error {
  /** @param {{status: number, title: string, diagnostics?: Diagnostic[], missingIncludes?: {name: string}[]}} body */
  constructor({ status, title, diagnostics = [], missingIncludes = [] }) {
    super(title);
    this.status = status;
    this.diagnostics = diagnostics;
    this.missingIncludes = missingIncludes.map(({ name }) => name);
  }

  /** Whether the same request may succeed later. A proxy answers 502 or 504 for a server that is down. */
  get isOutage() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/**
 * For `catch`: a problem becomes the result, and a bug stays an exception.
 * @param {unknown} error
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/** @returns {Promise<Targets>} */
export async function listTargets() {
  return JSON.parse(await call("v1/targets"));
}

/**
 * @param {import("./request.js").Request} request
 * @param {AbortSignal} signal
 * @returns {Promise<Compiled>}
 */
export async function compile(request, signal) {
  const body = JSON.stringify({ ...request, disassemble: true });
  const headers = { "Content-Type": "application/json" };
  return JSON.parse(await call("v1/compile", { method: "POST", headers, body, signal }));
}

/**
 * The body of a reply. Every failure is a `Problem`.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function call(path, options = {}) {
  const headers = new Headers(options.headers);
  // A token with other characters cannot be a header. Without it, the server asks for one again.
  if (/^[!-~]+$/.test(token.get())) headers.set("Authorization", `Bearer ${token.get()}`);
  let reply, body;
  try {
    reply = await fetch(new URL(path, base), { ...options, headers });
    body = await reply.text();
  } catch {
    throw new Problem({ status: 0, title: "The server cannot be reached" });
  }
  if (reply.ok) return body;
  if (reply.headers.get("Content-Type") === "application/problem+json") throw new Problem(JSON.parse(body));
  throw new Problem({ status: reply.status, title: `The server's reply has status ${reply.status}` });
}

// The server's REST routes, and those parts of its messages that the page reads.

/**
 * @typedef {{severity: string, message: string, file: string, line: number, column: number}} Diagnostic
 * @typedef {{name: string, bareFeatures: string[], optionalFeatures: string[]}} Environment
 * @typedef {{environments: Environment[], languages: string[], versions: Record<string, string>}} Targets
 * @typedef {{text: string, fileName: string, language: string, stage: string, optimize: string}} Source
 * @typedef {{target: string, features: string[]}} Device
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

/** The token lasts as long as the tab, and goes into no URL and no command line. */
export const token = {
  get: () => sessionStorage.getItem("token") ?? "",
  /** @param {string} value */
  set: (value) => sessionStorage.setItem("token", value.trim()),
};

/** A request that failed. Its status is 0 if it got no reply. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} title
   * @param {Diagnostic[]} [diagnostics]
   */
  constructor(status, title, diagnostics = []) {
    super(title);
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

/** @returns {Promise<Targets>} */
export async function listTargets() {
  return JSON.parse(await call("v1/targets"));
}

/**
 * @param {Source} source
 * @param {Device} device
 * @param {AbortSignal} signal
 * @returns {Promise<{compiled: Compiled, milliseconds: number}>}
 */
export async function compile({ text, ...options }, device, signal) {
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  const request = { ...options, ...device, source: btoa(bytes.join("")), disassemble: true };
  const start = performance.now();
  const reply = await call("v1/compile", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
    signal,
  });
  return { milliseconds: performance.now() - start, compiled: JSON.parse(reply) };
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
    throw new Problem(0, "The server cannot be reached");
  }
  if (reply.ok) return body;
  if (reply.headers.get("Content-Type") !== "application/problem+json") {
    throw new Problem(reply.status, `The reply has status ${reply.status}`);
  }
  const { title, diagnostics } = JSON.parse(body);
  throw new Problem(reply.status, title, diagnostics);
}

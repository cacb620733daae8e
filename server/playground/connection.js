// Says when the server is down or wants a token, and connects again when that is over.

import { asProblem, call, token } from "./api.js";
import { find } from "./dom.js";
import { showMetrics } from "./live.js";

/** @import { Problem } from "./api.js" */

const PERIOD_MS = 2000;
/** A server whose machine is gone refuses no connection: it only stays silent. */
const SILENCE_MS = 10_000;

export class Connection {
  #banner = find("#connection", HTMLElement);
  #form = find("#access", HTMLFormElement);
  #field = find("#token", HTMLInputElement);
  #isDown = false;
  #onConnect;

  /** @param {() => Promise<void>} onConnect Asks the server for all that the page shows. */
  constructor(onConnect) {
    this.#onConnect = onConnect;
    this.#form.hidden = !token.get();
    this.#field.value = token.get();
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      token.set(this.#field.value.trim());
      this.#connect();
    });
  }

  async start() {
    await this.#connect();
    for (;;) {
      if (!document.hidden) await this.#probe();
      await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
    }
  }

  /** Refreshes the metrics, which need no token, and so learns whether the server is there. */
  async #probe() {
    const reply = await call("metrics", { signal: AbortSignal.timeout(SILENCE_MS) }).catch(asProblem);
    showMetrics(typeof reply === "string" ? reply : "");
    if (typeof reply !== "string" && reply.isOutage) this.report(reply);
    else if (this.#isDown) await this.#connect();
  }

  /**
   * Acts on a problem that is about the server or the token, and says whether this is one.
   * @param {Problem} problem
   */
  report({ isOutage, status, message, diagnostics }) {
    if (isOutage) {
      this.#isDown = true;
      this.#say(`${message}. You can go on editing: the page tries again by itself.`);
    } else if (status === 401) {
      this.#askForToken(
        token.get() ? "This server does not know that token." : "This server needs a token with the compile scope.",
      );
    } else if (status === 403 && token.get()) {
      this.#askForToken(`The server refuses: ${diagnostics[0]?.message ?? message}.`);
    } else {
      return false;
    }
    return true;
  }

  async #connect() {
    this.#isDown = false;
    try {
      await this.#onConnect();
      if (!this.#isDown) this.#say("");
    } catch (error) {
      const problem = asProblem(error);
      if (!this.report(problem)) this.#say(`${problem.diagnostics[0]?.message ?? problem.message}.`);
    }
  }

  /** @param {string} reason */
  #askForToken(reason) {
    this.#say(reason);
    this.#form.hidden = false;
    // Someone who is typing elsewhere must not have their text go into the token.
    if (document.activeElement === document.body || this.#form.contains(document.activeElement)) {
      this.#field.focus();
      this.#field.select();
    }
  }

  /** @param {string} message */
  #say(message) {
    // A screen reader would read the same words again.
    if (this.#banner.textContent !== message) this.#banner.textContent = message;
  }
}

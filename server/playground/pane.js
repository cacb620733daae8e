// One target: its controls, its compile, and the views of the result.

import { compile, Problem } from "./api.js";
import { moduleName, showCommands } from "./commands.js";
import { element, find, offerFile, span } from "./dom.js";
import { DeviceControls } from "./features.js";
import { countInstructions, showListing } from "./listing.js";
import { duration } from "./live.js";
import { reflectionTables } from "./reflection.js";

/** @import { Compiled, Diagnostic, Environment, Source } from "./api.js" */

export class Pane {
  root = find(".pane", HTMLElement, document.importNode(find("#pane", HTMLTemplateElement).content, true));
  controls;
  /** Of the last compile, or empty if it failed. */
  disassembly = "";
  /** @type {Diagnostic[]} */
  diagnostics = [];
  #pending = new AbortController();
  #goTo;

  /**
   * @param {string} name
   * @param {Environment[]} environments
   * @param {{onChange: (pane: Pane) => void, goTo: (diagnostic: Diagnostic) => void}} page
   */
  constructor(name, environments, { onChange, goTo }) {
    this.root.ariaLabel = name;
    this.#goTo = goTo;
    this.controls = new DeviceControls(this.root, environments, () => onChange(this));
    const tabs = this.#part("tabs").querySelectorAll("input");
    for (const tab of tabs) {
      tab.name = name;
      this.#part(tab.value).tabIndex = 0;
      tab.addEventListener("change", () => {
        for (const { value, checked } of tabs) this.#part(value).hidden = !checked;
      });
    }
  }

  /** Says that what is shown is out of date, and drops the reply that is on its way. */
  invalidate() {
    this.#pending.abort();
    this.root.ariaBusy = "true";
  }

  /**
   * Compiles and shows all but the listing, which needs the other pane's result too.
   * @param {Source} source
   * @returns {Promise<Problem | undefined>}
   */
  async compile(source) {
    this.invalidate();
    this.#pending = new AbortController();
    const { signal } = this.#pending;
    showCommands(this.#part("commands"), source, this.controls.device);
    const result = await compile(source, this.controls.device, signal).catch((error) => {
      if (error instanceof Problem) return error;
      throw error;
    });
    if (signal.aborted) return undefined;
    this.root.ariaBusy = "false";
    if (result instanceof Problem) {
      this.#showProblem(result, source);
      return result;
    }
    this.#showModule(result.compiled, result.milliseconds, source);
    return undefined;
  }

  /** @param {Pane} other */
  compareWith(other) {
    if (this.disassembly) showListing(this.#part("disassembly"), this.disassembly, other.disassembly);
  }

  /**
   * @param {Compiled} compiled
   * @param {number} milliseconds
   * @param {Source} source
   */
  #showModule({ module, key, cache, disassembly, reflection, warnings }, milliseconds, source) {
    const bytes = Uint8Array.from(atob(module), (character) => character.charCodeAt(0));
    const hit = cache !== "miss";
    this.disassembly = disassembly;
    this.root.classList.remove("failed");
    this.#part("status").replaceChildren(
      element("span", { className: hit ? "badge hit" : "badge miss", title: `Key ${key}` }, [cache.replace(";", ":")]),
      element("span", { title: "The round trip from this browser" }, [duration(milliseconds / 1000)]),
      span("size", `${bytes.length.toLocaleString("en")} bytes`),
      span("count", `${countInstructions(disassembly).toLocaleString("en")} instructions`),
    );
    const declared = [...reflection.capabilities, ...reflection.extensions];
    this.#part("capabilities").replaceChildren("Declares", ...declared.map((name) => element("code", {}, [name])));
    this.#part("reflection").replaceChildren(...reflectionTables(reflection));
    offerFile(find(".download", HTMLAnchorElement, this.root), moduleName(source), bytes);
    this.#showDiagnostics(warnings, source);
  }

  /**
   * The last module stays, dimmed: most errors are a line that is half typed.
   * @param {Problem} problem
   * @param {Source} source
   */
  #showProblem({ message, diagnostics }, source) {
    this.disassembly = "";
    this.root.classList.add("failed");
    this.#part("status").replaceChildren(span("badge error", message));
    offerFile(find(".download", HTMLAnchorElement, this.root), "");
    this.#showDiagnostics(diagnostics, source);
  }

  /**
   * @param {Diagnostic[]} diagnostics
   * @param {Source} source
   */
  #showDiagnostics(diagnostics, { fileName }) {
    this.diagnostics = diagnostics.filter(({ file, line }) => file === fileName && line > 0);
    const items = diagnostics.map((diagnostic) => {
      const { severity, message, line, column } = diagnostic;
      const item = element("li", { className: severity }, [element("b", {}, [severity]), `: ${message}`]);
      if (this.diagnostics.includes(diagnostic)) {
        const place = column > 0 ? `${line}:${column}` : `${line}`;
        const onclick = () => this.#goTo(diagnostic);
        item.prepend(element("button", { title: `Go to line ${line}`, onclick }, [place]), " ");
      }
      return item;
    });
    this.#part("diagnostics").replaceChildren(...items);
  }

  /** @param {string} name */
  #part(name) {
    return find(`.${name}`, HTMLElement, this.root);
  }
}

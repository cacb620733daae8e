// One target: its controls, its compile, and the views of the result.

import { asProblem, compile, Problem } from "./api.js";
import { commandViews, moduleName } from "./commands.js";
import { element, find, onInput, saveFile, showRadios, span } from "./dom.js";
import { describeEmulation } from "./emulation.js";
import { opcodesOf, showListing } from "./listing.js";
import { duration } from "./live.js";
import { reflectionTables } from "./reflection.js";
import { requestFor } from "./request.js";
import { TargetControls } from "./target.js";

/**
 * @import { Compiled, Diagnostic, Targets } from "./api.js"
 * @import { Request } from "./request.js"
 * @import { View } from "./view.js"
 *
 * @typedef {object} Page
 * @property {() => View} view
 * @property {() => void} onChange
 * @property {() => void} onTab
 * @property {(problem?: Problem) => void} onResult
 * @property {(diagnostic: Diagnostic) => void} goTo
 * @property {(name: string) => void} addInclude
 */

const TYPING_PAUSE_MS = 150;
const MOST_DIAGNOSTICS = 100;
const TABS = ["Disassembly", "Reflection", "Emulation", "Commands"].map((it) => ({
  value: it.toLowerCase(),
  label: [it],
}));

export class Pane {
  root = find(".pane", HTMLElement, document.importNode(find("#pane", HTMLTemplateElement).content, true));
  /**
   * The result of the last compile.
   * @type {Compiled | Problem | undefined}
   */
  result;
  #tabs = find(".tabs", HTMLFieldSetElement, this.root);
  #download = find(".download", HTMLButtonElement, this.root);
  #pending = new AbortController();
  /** The last request, as JSON. */
  #asked = "";
  #index;
  #page;
  #controls;

  /**
   * @param {0 | 1} index
   * @param {Page} page
   */
  constructor(index, page) {
    this.#index = index;
    this.#page = page;
    this.root.ariaLabel = this.#tabs.name = index === 0 ? "First target" : "Second target";
    this.#controls = new TargetControls(this.root, (change) => {
      change(this.target, page.view());
      page.onChange();
    });
    for (const { value } of TABS) this.#part(value).tabIndex = 0;
    onInput(this.#tabs, (tab) => {
      this.target.tab = tab;
      this.#showTab();
      page.onTab();
    });
  }

  get target() {
    return this.#page.view().targets[this.#index];
  }

  /** The result, unless the compile failed. */
  get compiled() {
    return this.result instanceof Problem ? undefined : this.result;
  }

  /** @returns {Diagnostic[]} */
  get diagnostics() {
    return (this.result instanceof Problem ? this.result.diagnostics : this.result?.warnings) ?? [];
  }

  /** Forgets the result, which belongs to another source or another connection. */
  clear() {
    this.#pending.abort();
    this.#asked = "";
    this.result = undefined;
    this.#download.disabled = true;
    const parts = ["status", "diagnostics", "capabilities", "emulates", ...TABS.map(({ value }) => value)];
    for (const part of parts) this.#part(part).replaceChildren();
  }

  /** @param {Targets} known */
  show(known) {
    this.#controls.show(this.target, this.#page.view().devices, known);
    this.#showTab();
  }

  /**
   * Compiles, if the request has changed, and shows all but the listing, which needs the other pane's result too.
   * @param {Record<string, string>} inferred
   */
  async compile(inferred) {
    const request = requestFor(this.#page.view(), this.target, inferred);
    const asked = JSON.stringify(request);
    if (asked === this.#asked) return;
    const pause = this.#asked ? TYPING_PAUSE_MS : 0;
    this.#asked = asked;
    this.#pending.abort();
    this.#pending = new AbortController();
    const { signal } = this.#pending;
    this.root.ariaBusy = "true";
    this.#download.disabled = true;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    if (request instanceof Problem) this.#showProblem(request);
    else await this.#send(request, signal);
    if (!signal.aborted) this.root.ariaBusy = "false";
  }

  /** @param {Pane} other */
  compareWith(other) {
    if (!this.compiled) return;
    showListing(this.#part("disassembly"), this.compiled.disassembly, other.compiled?.disassembly ?? "");
  }

  /**
   * @param {Request} request
   * @param {AbortSignal} signal
   */
  async #send(request, signal) {
    const start = performance.now();
    const result = await compile(request, signal).catch(asProblem);
    const seconds = (performance.now() - start) / 1000;
    if (signal.aborted) return;
    this.#part("commands").replaceChildren(...commandViews(request));
    if (result instanceof Problem) return this.#showProblem(result);
    this.#showModule(result, seconds, moduleName(request.fileName));

    const hasAll = request.features.join() === "all";
    const native = hasAll ? result : await compile({ ...request, features: ["all"] }, signal).catch(asProblem);
    if (signal.aborted) return;
    const { summary, details } = describeEmulation(result, native instanceof Problem ? undefined : native);
    this.#part("emulates").replaceChildren(...summary);
    this.#part("emulation").replaceChildren(...details);
  }

  /**
   * @param {Compiled} compiled
   * @param {number} seconds
   * @param {string} name
   */
  #showModule(compiled, seconds, name) {
    const { key, cache, disassembly, reflection } = compiled;
    const bytes = atob(compiled.module);
    const className = cache === "miss" ? "badge miss" : "badge hit";
    this.#part("status").replaceChildren(
      element("span", { className, title: `Key ${key}` }, [cache.replace(";", ":")]),
      element("span", { title: "The round trip from this browser" }, [duration(seconds)]),
      span("bytes", `${bytes.length.toLocaleString("en")} bytes`),
      span("count", `${opcodesOf(disassembly).length.toLocaleString("en")} instructions`),
    );
    const declared = [...reflection.capabilities, ...reflection.extensions];
    this.#part("capabilities").replaceChildren("Declares", ...declared.map((it) => element("code", {}, [it])));
    this.#part("reflection").replaceChildren(...reflectionTables(reflection));
    this.#download.disabled = false;
    this.#download.onclick = () => saveFile(name, bytes);
    this.#finish(compiled);
  }

  /**
   * The last module stays, dimmed: most errors are a line that is half typed.
   * @param {Problem} problem
   */
  #showProblem(problem) {
    this.#part("status").replaceChildren(span("badge error", problem.message));
    this.#finish(problem);
    // Slang asks for a compiled module before it asks for the source.
    const name = problem.missingIncludes.find((it) => !it.endsWith(".slang-module"));
    if (!name) return;
    const open = element("button", { className: "link pick" }, ["open it"]);
    const create = element("button", { className: "link create", onclick: () => this.#page.addInclude(name) });
    create.append("paste it into a new tab");
    this.#part("diagnostics").append(element("li", {}, [`Drop ${name} on the page, `, open, " or ", create, "."]));
  }

  /** @param {Compiled | Problem} result */
  #finish(result) {
    this.result = result;
    this.root.classList.toggle("failed", !this.compiled);
    const items = this.diagnostics.slice(0, MOST_DIAGNOSTICS).map((it) => this.#diagnosticItem(it));
    const more = this.diagnostics.length - items.length;
    this.#part("diagnostics").replaceChildren(...items, ...(more > 0 ? [element("li", {}, [`and ${more} more`])] : []));
    this.#page.onResult(result instanceof Problem ? result : undefined);
  }

  /** @param {Diagnostic} diagnostic */
  #diagnosticItem(diagnostic) {
    const { severity, message, file, line, column } = diagnostic;
    const { source, includes } = this.#page.view();
    const item = element("li", { className: severity }, [element("b", {}, [severity]), `: ${message}`]);
    if (line === 0) return item;
    const place = [file !== source.name && file, line, column].filter(Boolean).join(":");
    const onclick = () => this.#page.goTo(diagnostic);
    const isOpen = [source, ...includes].some(({ name }) => name === file);
    item.prepend(isOpen ? element("button", { className: "link", title: "Go there", onclick }, [place]) : place, " ");
    return item;
  }

  #showTab() {
    const tab = TABS.some(({ value }) => value === this.target.tab) ? this.target.tab : "disassembly";
    showRadios(this.#tabs, TABS, tab);
    for (const { value } of TABS) this.#part(value).hidden = value !== tab;
  }

  /** @param {string} name */
  #part(name) {
    return find(`.${name}`, HTMLElement, this.root);
  }
}

// The source's card: its language, options, entry points and files.

import { fromText, isModule, toText } from "./bytes.js";
import { find, onInput, setText, showChoices, showRadios, span } from "./dom.js";
import { Editor } from "./editor.js";
import { nameFor, titleOf } from "./languages.js";
import { tell } from "./notice.js";
import { OptionControls } from "./option-controls.js";
import { sourceName } from "./view.js";

/**
 * @import { Diagnostic } from "./api.js"
 * @import { Entry } from "./entries.js"
 * @import { NamedFile, View } from "./view.js"
 */

/** The editor has elements for every line, so more would stall the page. */
const MOST_LINES = 20_000;
const MOST_BYTES = 2 << 20;
const MOST_ENTRIES = 1000;

export class Workbench {
  #language = find("#language", HTMLSelectElement);
  #name = find("#file-name", HTMLInputElement);
  #entries = find("#entries", HTMLFieldSetElement);
  #files = find("#files", HTMLFieldSetElement);
  #remove = find("#remove-file", HTMLButtonElement);
  #options;
  #editor;
  #page;
  /**
   * The one in the editor.
   * @type {NamedFile | undefined}
   */
  #file;
  /** @type {Diagnostic[]} */
  #diagnostics = [];

  /**
   * @param {object} page
   * @param {() => View} page.view
   * @param {() => void} page.onChange
   * @param {(view: View) => void} page.reopen Keeps and shows a view that may no longer be the open one.
   * @param {(text: string) => boolean} page.onReplace As for the editor, but only of the source.
   */
  constructor(page) {
    this.#page = page;
    /** @param {(view: View) => void} change */
    const apply = (change) => {
      change(page.view());
      page.onChange();
    };
    this.#options = new OptionControls((field, value) => apply(({ options }) => (options[field] = value)));
    this.#editor = new Editor({
      onEdit: (text) => {
        if (this.#file) this.#file.bytes = fromText(text, this.#file.bytes);
        page.onChange();
      },
      onReplace: (text) => this.#file === page.view().source && page.onReplace(text),
    });
    onInput(this.#language, (language) =>
      apply((view) => {
        view.language = language;
        if (!isModule(view.source.bytes)) view.source.name = nameFor(view.source.name, language);
        this.#edit(view.source);
      }),
    );
    onInput(this.#entries, (entry) => apply(({ options }) => Object.assign(options, { entry, stage: "" })));
    onInput(this.#files, (index) => this.#edit(this.#all[Number(index)]));
    this.#name.addEventListener("change", () => apply(({ source }) => (source.name = sourceName(this.#name.value))));
    this.#remove.addEventListener("click", () => this.#removeInclude());
  }

  get #all() {
    const { source, includes } = this.#page.view();
    return [source, ...includes];
  }

  /**
   * @param {string[]} languages
   * @param {Record<string, string>} inferred
   */
  show(languages, inferred) {
    const view = this.#page.view();
    const choices = languages.map((it) => new Option(titleOf(it), it));
    showChoices(this.#language, choices, view.language);
    setText(this.#name, view.source.name);
    this.#options.show(view, inferred);
    if (this.#file && this.#all.includes(this.#file)) this.#showFiles();
    else this.#edit(view.source);
  }

  /**
   * @param {Entry[]} entries
   * @param {Record<string, string>} inferred
   */
  showEntries(entries, inferred) {
    const { language, options } = this.#page.view();
    const buttons = entries
      .slice(0, MOST_ENTRIES)
      .map(({ name, stage }) => ({ value: name, label: [name, span("stage", stage)] }));
    const takesAll = language !== "hlsl" && entries.some(({ unmarked }) => !unmarked);
    const all = takesAll ? [{ value: "", label: ["All"] }] : [];
    showRadios(this.#entries, [...all, ...buttons], options.entry?.trim() || (inferred.entry ?? ""));
    this.#entries.hidden = entries.length < 2;
  }

  /** @param {Diagnostic[]} diagnostics */
  mark(diagnostics) {
    this.#diagnostics = diagnostics;
    this.#editor.mark(diagnostics.filter(({ file }) => file === this.#file?.name));
  }

  /** @param {Diagnostic} diagnostic */
  goTo(diagnostic) {
    const file = this.#all.find(({ name }) => name === diagnostic.file);
    if (file !== this.#file) this.#edit(file);
    this.#editor.goTo(diagnostic);
  }

  /**
   * Adds an empty include, to type or paste into.
   * @param {string} name
   */
  addInclude(name) {
    if (!this.#all.some((it) => it.name === name)) this.#page.view().includes.push({ name, bytes: "" });
    this.goTo({ file: name, line: 1, column: 1, severity: "", message: "" });
    this.#page.onChange();
  }

  #removeInclude() {
    const [view, file] = [this.#page.view(), this.#file];
    if (!file) return;
    view.includes = view.includes.filter((it) => it !== file);
    this.#page.onChange();
    tell(`Removed ${file.name}.`, () => {
      view.includes.push(file);
      this.#page.reopen(view);
    });
  }

  /** @param {NamedFile} [file] */
  #edit(file = this.#page.view().source) {
    const { name, bytes } = file;
    const size = `${bytes.length.toLocaleString("en")} bytes`;
    const isLarge = bytes.length > MOST_BYTES || bytes.split("\n", MOST_LINES + 1).length > MOST_LINES;
    let reason = isLarge ? `${name} has ${size}. It is too long to edit here, and is compiled as it is.` : "";
    if (isModule(bytes)) reason = `${name} is a binary SPIR-V module of ${size}. Each target shows what it becomes.`;
    this.#file = file;
    find("#no-editor", HTMLElement).textContent = reason;
    find("#editor", HTMLElement).hidden = reason !== "";
    this.#editor.show(reason ? "" : toText(bytes), this.#page.view().language);
    this.mark(this.#diagnostics);
    this.#showFiles();
  }

  #showFiles() {
    const all = this.#all;
    const index = this.#file ? all.indexOf(this.#file) : 0;
    const tabs = all.map(({ name }, position) => ({ value: String(position), label: [name] }));
    showRadios(this.#files, tabs, String(index));
    this.#remove.hidden = index < 1;
  }
}

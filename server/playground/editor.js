// A plain text area, with transparent text, over a coloured copy of its lines. Undo, selection and
// screen readers work as they do in any text area, and Tab leaves it.

import { element, find } from "./dom.js";
import { highlight } from "./highlight.js";

/** @import { Diagnostic } from "./api.js" */

export class Editor {
  #area = find("#source", HTMLTextAreaElement);
  #copy = find("#lines", HTMLElement);
  /** @type {string[]} */
  #lines = [];
  #language = "";

  /**
   * @param {object} page
   * @param {(text: string) => void} page.onEdit
   * @param {(text: string) => boolean} page.onReplace A text is pasted over the whole. Says if it has dealt with it.
   */
  constructor({ onEdit, onReplace }) {
    this.#area.addEventListener("input", () => {
      this.#paint();
      onEdit(this.text);
    });
    this.#area.addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text/plain");
      const isWhole = this.#area.selectionEnd - this.#area.selectionStart === this.text.length;
      if (text && isWhole && onReplace(text)) event.preventDefault();
    });
    // The area scrolls by itself in the moment before its copy grows. Only their parent should.
    this.#area.addEventListener("scroll", () => this.#area.scrollTo(0, 0));
    this.#area.addEventListener("keydown", (event) => this.#keepIndent(event));
  }

  get text() {
    return this.#area.value;
  }

  /**
   * @param {string} text
   * @param {string} language
   */
  show(text, language) {
    this.#area.value = text;
    this.#area.setSelectionRange(0, 0);
    this.#copy.parentElement?.scrollTo(0, 0);
    this.#language = language;
    this.#lines = [];
    this.#copy.replaceChildren();
    this.#paint();
  }

  /** @param {Diagnostic[]} diagnostics */
  mark(diagnostics) {
    for (const row of this.#copy.querySelectorAll(".error, .warning, .note")) row.className = "";
    for (const { line, severity } of diagnostics) {
      this.#copy.children[line - 1]?.classList.add(severity);
    }
  }

  /** @param {Diagnostic} diagnostic */
  goTo({ line, column }) {
    const before = this.#lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    // A column counts characters, and a selection counts UTF-16 units.
    const characters = [...(this.#lines[line - 1] ?? "")].slice(0, Math.max(column - 1, 0));
    const offset = before + characters.join("").length;
    const word = /^\w*/.exec(this.text.slice(offset))?.[0] ?? "";
    this.#area.focus({ preventScroll: true });
    this.#area.setSelectionRange(offset, offset + word.length);
    this.#copy.children[line - 1]?.scrollIntoView({ block: "center" });
  }

  /** Replaces only the lines between the unchanged start and the unchanged end. */
  #paint() {
    const [old, lines] = [this.#lines, this.text.split("\n")];
    const shortest = Math.min(old.length, lines.length);
    let [head, tail] = [0, 0];
    while (head < shortest && old[head] === lines[head]) head++;
    while (head + tail < shortest && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;

    const rows = [...this.#copy.children];
    for (const row of rows.slice(head, old.length - tail)) row.remove();
    const fresh = new DocumentFragment();
    for (const line of lines.slice(head, lines.length - tail)) {
      fresh.append(element("div", {}, highlight(line, this.#language)));
    }
    this.#copy.insertBefore(fresh, rows[old.length - tail] ?? null);
    this.#lines = lines;
  }

  /** @param {KeyboardEvent} event */
  #keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    const before = this.text.slice(0, this.#area.selectionStart);
    const indent = /^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0];
    // No newer call inserts text and keeps the undo history.
    if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }
}

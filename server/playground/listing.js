// A module's disassembly, with the instructions marked that the other target's module lacks.

import { element } from "./dom.js";
import { highlight } from "./highlight.js";

/** More would make typing slow. A button shows the rest. */
const FIRST_LINES = 1000;
const OPCODE = /^\s*(?:%\w+ = )?(Op\w+)/;

/**
 * @param {HTMLElement} view
 * @param {string} disassembly
 * @param {string} other The module to compare with, if there is one.
 */
export function showListing(view, disassembly, other) {
  const theirs = new Set(other.split("\n").map(opcode));
  /** @param {string} line */
  const row = (line) => {
    const text = line.replace(/^ {1,6}/, "");
    if (!other || theirs.has(opcode(line))) return element("div", {}, highlight(text, "spirv"));
    const title = `The other module has no ${opcode(line)}`;
    return element("div", { className: "differs", title }, highlight(text, "spirv"));
  };
  /** @param {string[]} lines */
  const rows = (lines) => {
    const shown = element("div", { className: "rows" }, lines.slice(0, FIRST_LINES).map(row));
    if (lines.length > FIRST_LINES) {
      const more = element("button", {}, [`Show more of ${lines.length - FIRST_LINES} lines`]);
      more.addEventListener("click", () => {
        more.replaceWith(rows(lines.slice(FIRST_LINES)));
        view.focus({ preventScroll: true });
      });
      shown.append(more);
    }
    return shown;
  };

  const lines = disassembly.trimEnd().split("\n");
  const code = Math.max(
    lines.findIndex((line) => opcode(line) === "OpFunction"),
    0,
  );
  const declarations = element("details", { open: view.querySelector("details")?.open ?? false }, [
    element("summary", {}, [`${code} lines of declarations`]),
    rows(lines.slice(0, code)),
  ]);
  view.replaceChildren(declarations, rows(lines.slice(code)));
}

/**
 * The opcode of each instruction.
 * @param {string} disassembly
 */
export function opcodesOf(disassembly) {
  return disassembly.split("\n").flatMap((line) => opcode(line) ?? []);
}

/** @param {string} line */
function opcode(line) {
  return OPCODE.exec(line)?.[1];
}

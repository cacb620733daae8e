// Builds and finds elements. Strings only ever become text nodes, so none can become markup.

import { toArray } from "./bytes.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} [children]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

/**
 * @param {string} className
 * @param {string} text
 */
export function span(className, text) {
  return element("span", { className }, [text]);
}

/**
 * @template {Element} Type
 * @param {string} selector
 * @param {new () => Type} type
 * @param {ParentNode} [root]
 * @returns {Type}
 */
export function find(selector, type, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Replaces the children only if they differ, so that the focus and an open list stay.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function refill(parent, children) {
  const old = parent.childNodes;
  const isSame = old.length === children.length && children.every((it, index) => it.isEqualNode(old[index] ?? null));
  if (!isSame) parent.replaceChildren(...children);
}

/**
 * Leaves the caret and the undo history alone if the field already has the text.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
export function setText(field, text) {
  if (field.value !== text) field.value = text;
}

/** @param {string[]} values */
export function choices(values) {
  return values.map((value) => new Option(value, value));
}

/**
 * @param {string} label
 * @param {HTMLOptionElement[]} options
 */
export function group(label, options) {
  return options.length > 0 ? [element("optgroup", { label }, options)] : [];
}

/**
 * A value that is no choice becomes one: a link may name what this server lacks.
 * @param {HTMLSelectElement} select
 * @param {(HTMLOptionElement | HTMLOptGroupElement)[]} children
 * @param {string} value
 */
export function showChoices(select, children, value) {
  const options = children.flatMap((it) => (it instanceof HTMLOptionElement ? it : [...it.querySelectorAll("option")]));
  refill(select, options.some((it) => it.value === value) ? children : [...children, ...choices([value])]);
  select.value = value;
}

/**
 * Fills a fieldset with radio buttons.
 * @param {HTMLFieldSetElement} fieldset
 * @param {{value: string, label: (Node | string)[]}[]} buttons
 * @param {string} chosen
 */
export function showRadios(fieldset, buttons, chosen) {
  const { name } = fieldset;
  refill(
    fieldset,
    buttons.map(({ value, label }) =>
      element("label", {}, [element("input", { type: "radio", name, value }), ...label]),
    ),
  );
  for (const input of fieldset.querySelectorAll("input")) input.checked = input.value === chosen;
}

/**
 * Calls back with the value of a field, or of the radio button in a fieldset, when the user changes it.
 * @param {HTMLElement} control
 * @param {(value: string) => void} listener
 */
export function onInput(control, listener) {
  control.addEventListener("input", ({ target }) => listener(/** @type {HTMLInputElement} */ (target).value));
}

/**
 * A column that is empty in every row is left out, and so is a table with no rows. A row's "Notes" go below it.
 * @param {(Node | string)[]} caption
 * @param {Record<string, string | number | undefined>[]} rows The cells of each, by their column's heading.
 */
export function table(caption, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((it) => rows.some((row) => (row[it] ?? "") !== ""));
  if (columns.length === 0) return [];
  const headings = columns.map((it) => element("th", { scope: "col", className: it.toLowerCase() }, [it]));
  /** @param {(typeof rows)[number]} row */
  const cells = (row) => columns.map((it) => element("td", { className: it.toLowerCase() }, [`${row[it] ?? ""}`]));
  const body = rows.map((row) => element("tr", {}, cells(row)));
  const head = element("thead", {}, [element("tr", {}, headings)]);
  const made = element("table", {}, [element("caption", {}, caption), head, element("tbody", {}, body)]);
  made.style.setProperty("--columns", String(columns.filter((it) => it !== "Notes").length));
  return [made];
}

/**
 * @param {string} name
 * @param {import("./bytes.js").Bytes} bytes
 */
export function saveFile(name, bytes) {
  const href = URL.createObjectURL(new Blob([toArray(bytes)], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  // Some browsers read the blob only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Copies an element's text, and says on the button whether that worked.
 * @param {HTMLElement} text
 * @param {HTMLButtonElement} button
 */
export async function copy(text, button) {
  getSelection()?.selectAllChildren(text);
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
  } catch {
    // Over plain HTTP there is only the older call.
    isCopied = document.execCommand("copy");
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  button.addEventListener("blur", () => button.replaceChildren("Copy"), { once: true });
}

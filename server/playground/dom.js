// Builds and finds elements. Strings only ever become text nodes, so none can become markup.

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
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 */
export function setOptions(select, values) {
  select.replaceChildren(...values.map((value) => new Option(value)));
}

/**
 * Makes a link save `content` as a file, or nothing if there is none.
 * @param {HTMLAnchorElement} link
 * @param {string} name
 * @param {BlobPart} [content]
 */
export function offerFile(link, name, content) {
  URL.revokeObjectURL(link.href);
  link.removeAttribute("href");
  link.download = name;
  if (content === undefined) return;
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
}

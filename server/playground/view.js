// A view is all that the page shows of one piece of work. The browser stores views, and a link carries one.

/**
 * @typedef {{name: string, bytes: import("./bytes.js").Bytes}} NamedFile
 *
 * @typedef {object} Target
 * @property {string} environment Empty for the device's.
 * @property {string} device The name of a built-in device or of one of the view's files, or empty.
 * @property {string} profile
 * @property {string} features As typed.
 * @property {string} spirvVersion
 * @property {string} tab
 *
 * @typedef {object} View
 * @property {NamedFile} source
 * @property {NamedFile[]} includes
 * @property {NamedFile[]} devices
 * @property {string} language
 * @property {Record<string, string>} options As typed, by field of the request.
 * @property {[Target, Target]} targets
 */

/**
 * @param {string} description An environment or a built-in device, and then any features: `vulkan1.2 Int64`.
 * @returns {Target}
 */
export function newTarget(description) {
  const [name = "", ...features] = description.split(" ");
  const [device, environment] = name.startsWith("VP_") ? [name, ""] : ["", name];
  return { environment, device, profile: "", features: features.join(","), spirvVersion: "", tab: "disassembly" };
}

/**
 * A view of another source, for the same targets.
 * @param {View} view
 * @param {NamedFile} source
 * @param {string} language
 * @returns {View}
 */
export function withSource({ devices, targets }, source, language) {
  return structuredClone({ source, includes: [], devices, language, options: {}, targets });
}

/**
 * The name of a file in the current folder, which no program takes for an option or a response file.
 * @param {string} name
 */
export function plainName(name) {
  return name.trim().replace(/^[-@.]|[/\\\p{Cc}]/gu, "_") || "untitled";
}

/**
 * Likewise, but not one that `spvc-client` would read as a KIR message.
 * @param {string} name
 */
export function sourceName(name) {
  return plainName(name).replace(/\.(json)$/i, "_$1");
}

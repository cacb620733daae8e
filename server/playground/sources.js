// The examples, and the user's edits to each, which last as long as the tab.

import { call } from "./api.js";

/**
 * @typedef {object} Example
 * @property {string} file
 * @property {string} title
 * @property {string} language
 * @property {string} [stage]
 * @property {[Start, Start]} panes The devices that show what the example is about.
 *
 * @typedef {[target: string, ...features: string[]]} Start
 * @typedef {{text: string, language: string, stage: string}} Draft
 */

/** @type {(...features: string[]) => [Start, Start]} */
const withAndWithout = (...features) => [["vulkan1.2", ...features], ["vulkan1.2"]];
const BYTES = withAndWithout("Int8", "StorageBuffer8BitAccess");

/** @type {Example[]} */
export const EXAMPLES = [
  { file: "splitmix.kir", language: "kir", title: "64-bit random numbers", panes: withAndWithout("Int64") },
  { file: "saxpy.kir", language: "kir", title: "One kernel, two APIs", panes: [["vulkan1.2"], ["opencl1.2"]] },
  { file: "histogram.kir", language: "kir", title: "Bytes and shared memory", panes: BYTES },
  { file: "add16.kir", language: "kir", title: "Sixteen lanes", panes: [["opencl1.2", "Vector16"], ["opengl4.5"]] },
  { file: "matmul.kir", language: "kir", title: "Matrix product", panes: [["vulkan1.2"], ["opencl1.2"]] },
  { file: "sha512.kir", language: "kir", title: "SHA-512", panes: withAndWithout("Int64") },
  { file: "fnv.comp", language: "glsl", title: "A 64-bit hash", panes: withAndWithout("Int64") },
  { file: "brighten.comp", language: "glsl", title: "Byte stores", panes: BYTES },
  { file: "particles.wgsl", language: "wgsl", title: "Particles", panes: [["vulkan1.3"], ["vulkan1.0"]] },
  {
    file: "lambert.hlsl",
    language: "hlsl",
    stage: "fragment",
    title: "A lit surface",
    panes: [["vulkan1.3"], ["vulkan1.0"]],
  },
];

/**
 * @param {Example} example
 * @returns {Promise<Draft>}
 */
export async function open({ file, language, stage = "compute" }) {
  const edited = sessionStorage.getItem(file);
  return edited ? JSON.parse(edited) : { text: await call(`playground/${file}`), language, stage };
}

/** @param {Example} example */
export function isEdited({ file }) {
  return sessionStorage.getItem(file) !== null;
}

/**
 * Returns whether there was room.
 * @param {Example} example
 * @param {Draft} draft
 */
export function keep({ file }, draft) {
  try {
    sessionStorage.setItem(file, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

/** @param {Example} example */
export function forget({ file }) {
  sessionStorage.removeItem(file);
}

/** @type {Record<string, string>} */
const EXTENSIONS = { opencl: "cl", spirv: "spvasm" };

/**
 * The example's name, with an extension from which `spvc-client` knows the language.
 * @param {Example} example
 * @param {string} language
 */
export function fileName({ file }, language) {
  return file.replace(/\w+$/, EXTENSIONS[language] ?? language);
}

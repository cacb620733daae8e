// Gives loose files the names under which a source includes them. A browser knows no file's folder.

import { toText } from "./bytes.js";

/** @import { NamedFile } from "./view.js" */

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)/gm;
const IMPORT = /\b(?:import|__include)\s+(?:"([^"\n]+)"|([\w.]+))\s*;/g;

/**
 * Those of `loose` that the files include, directly or through each other.
 * @param {NamedFile[]} files
 * @param {NamedFile[]} loose
 * @param {string[]} [missing] Names that the server has asked for, which a macro may have given.
 * @returns {Map<NamedFile, string>} The name for each.
 */
export function placeIncludes(files, loose, missing = []) {
  /** @type {Map<NamedFile, string>} */
  const placed = new Map();
  const wanted = [...files.flatMap(includedBy), ...missing];
  for (const path of wanted) {
    const folder = folderOf(path);
    // Slang finds `some_name` in `some-name.slang` too.
    const spellings = [path, path.replaceAll("_", "-")].map((it) => it.slice(folder.length));
    const file = loose.find((it) => !placed.has(it) && spellings.includes(it.name));
    if (!file) continue;
    placed.set(file, folder + file.name);
    wanted.push(...includedBy({ ...file, name: folder + file.name }));
  }
  return placed;
}

/**
 * The paths that a file names, from the source's folder.
 * @param {NamedFile} file
 */
function includedBy({ name, bytes }) {
  const text = toText(bytes);
  const beside = (/** @type {string} */ path) => normalize(folderOf(name) + path);
  const includes = Array.from(text.matchAll(INCLUDE), ([, quoted, angled]) => angled ?? beside(quoted ?? ""));
  const imports = Array.from(text.matchAll(IMPORT), ([, quoted, dotted = ""]) =>
    beside(`${quoted?.replace(/\.slang$/, "") ?? dotted.replaceAll(".", "/")}.slang`),
  );
  return [...includes, ...imports];
}

/** @param {string} path */
function folderOf(path) {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** @param {string} path */
function normalize(path) {
  /** @type {string[]} */
  const parts = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

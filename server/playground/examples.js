// The examples, which server/src/edge/playground.rs lists.

import { call } from "./api.js";
import { fromText } from "./bytes.js";
import { languageOfName } from "./languages.js";
import { newTarget } from "./view.js";

/** @typedef {{file: string, language: string, title: string, targets: [string, string]}} Example */

/** @returns {Promise<Example[]>} */
export async function listExamples() {
  const lines = (await call("playground/examples.tsv")).trimEnd().split("\n");
  return lines.map((line) => {
    const [file = "", title = "", first = "", second = ""] = line.split("\t");
    return { file, language: languageOfName(file) ?? "kir", title, targets: [first, second] };
  });
}

/**
 * @param {Example} example
 * @returns {Promise<import("./view.js").View>}
 */
export async function loadExample({ file, language, targets: [first, second] }) {
  const source = { name: file, bytes: fromText(await call(`playground/${file}`)) };
  return { source, includes: [], devices: [], language, options: {}, targets: [newTarget(first), newTarget(second)] };
}

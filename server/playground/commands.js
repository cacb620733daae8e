// The command lines that give the same module as a pane.

import { base, token } from "./api.js";
import { element, offerFile } from "./dom.js";

/** @import { Device, Source } from "./api.js" */

/**
 * @param {HTMLElement} view
 * @param {Source} source
 * @param {Device} device
 */
export function showCommands(view, source, { target, features }) {
  const { fileName, language, stage } = source;
  const optimize = source.optimize === "none" ? "" : source.optimize;
  const options = Object.entries({ target, features: features.join(","), stage, optimize }).filter((it) => it[1]);
  const output = `-o ${quote(moduleName(source))}`;

  const query = String(new URLSearchParams([...options, ["language", language]])).replaceAll("%2C", ",");
  const curl = [
    `curl -fsS ${quote(`${base}v1/compile?${query}`)}`,
    ...(token.get() ? ['-H "Authorization: Bearer $SPVC_TOKEN"'] : []),
    `--data-binary ${quote(`@${fileName}`)} ${output}`,
  ];
  const client = [
    `spvc-client compile ${quote(fileName)} ${output}`,
    options.map(([name, value]) => `--${name}${value.startsWith("-") ? "=" : " "}${quote(value)}`).join(" "),
    `--server ${quote(base.href.slice(0, -1))}`,
  ];

  const save = view.querySelector("a") ?? element("a");
  save.textContent = fileName;
  offerFile(save, fileName, source.text);
  const needs = token.get() ? ", put your token in SPVC_TOKEN," : "";
  view.replaceChildren(
    element("p", {}, ["Save ", save, `${needs} and run either of these.`]),
    command("curl", curl),
    command("spvc-client", client),
  );
}

/** @param {Source} source */
export function moduleName({ fileName }) {
  return fileName.replace(/\w+$/, "spv");
}

/**
 * @param {string} program
 * @param {string[]} lines
 */
function command(program, lines) {
  const text = element("pre", { className: "code" }, [lines.join(" \\\n  ")]);
  const copy = element("button", { ariaLabel: `Copy the ${program} command` }, ["Copy"]);
  copy.addEventListener("click", async () => {
    // Over plain HTTP there is no clipboard, and the selection is there to copy by hand.
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent ?? "");
  });
  return element("div", {}, [element("h2", {}, [program, copy]), text]);
}

/**
 * One word of a POSIX shell.
 * @param {string} word
 */
function quote(word) {
  return /^[\w@:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

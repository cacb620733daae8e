// The command lines, for a POSIX shell, that give the same module as a request.

import { base, token } from "./api.js";
import { copy, element, saveFile } from "./dom.js";
import { optionsOf } from "./options.js";

/**
 * @import { BindingBase, Option, Value } from "./options.js"
 * @import { Request } from "./request.js"
 * @typedef {Pick<Option, "label" | "parameter" | "flag"> & {value: Value}} Setting
 */

/** @param {Request} request */
export function commandViews(request) {
  const { fileName, source, includes, devices } = request;
  const files = [{ name: fileName, content: source }, ...includes];
  for (const { name, description } of devices) if (description) files.push({ name, content: description });
  const buttons = files.flatMap(({ name, content }, index) => [
    index > 0 ? ", " : "",
    element("button", { className: "link", onclick: () => saveFile(name, atob(content)) }, [name]),
  ]);
  const needs = token.get() ? ", put your token in SPVC_TOKEN," : "";

  const settings = settingsOf(request);
  return [
    element("p", {}, ["Save ", ...buttons, `${needs} and run either of these.`]),
    command("curl", curlLines(request, settings)),
    command("spvc-client", clientLines(request, settings)),
  ];
}

/**
 * The name that `spvc-client` gives a source's module, which is never the source's own.
 * @param {string} fileName
 */
export function moduleName(fileName) {
  if (/\.spv$/i.test(fileName)) return fileName.replace(/\w+$/, "out.spv");
  return `${fileName.replace(/\.(?:kir|glsl|hlsl|wgsl|slang|cl|spvasm)$/i, "")}.spv`;
}

/**
 * All that the request sets, but its files and its device.
 * @param {Request} request
 * @returns {Setting[]}
 */
function settingsOf(request) {
  const { language, target, features, spirvVersion, shader } = request;
  const options = optionsOf(language).map((it) => ({
    ...it,
    value: /** @type {Value} */ ((it.parameter ? request : shader)[it.field]),
  }));
  return [
    { label: "Language", parameter: "language", flag: "--language", value: language },
    { label: "Target", parameter: "target", flag: "--target", value: target },
    { label: "Features", parameter: "features", flag: "--features", value: features.join(",") },
    { label: "SPIR-V", parameter: "spirv_version", flag: "--spirv-version", value: spirvVersion },
    ...options,
  ].filter(({ value }) => value);
}

/**
 * One word for each time that the flag or parameter is given.
 * @param {Value} value
 * @returns {string[]}
 */
function spell(value) {
  if (!Array.isArray(value)) return [String(value)];
  if (typeof value[0] === "number") return [value.join(",")];
  /** @param {BindingBase} it */
  const bindingBase = ({ stage, kind, set, base }) =>
    `${stage ? `${stage}:` : ""}${kind}${set === undefined ? "" : `@${set}`}=${base}`;
  return value.map((it) => (typeof it === "object" ? bindingBase(it) : String(it)));
}

/**
 * @param {Request} request
 * @param {Setting[]} settings
 */
function curlLines(request, settings) {
  const { fileName, includes, devices, shader } = request;
  const query = new URLSearchParams({ file_name: fileName });
  for (const { parameter, value } of settings) {
    if (parameter) for (const word of spell(value)) query.append(parameter, word);
  }
  for (const { name, description } of devices) if (!description) query.append("device", name);
  const curl = [
    `curl -fsS ${quote(`${base}v1/compile?${String(query).replaceAll("%2C", ",")}`)}`,
    ...(token.get() ? ['-H "Authorization: Bearer $SPVC_TOKEN"'] : []),
  ];
  const output = quote(moduleName(fileName));
  const described = devices.filter(({ description }) => description);
  if (includes.length + described.length + Object.keys(shader).length === 0) {
    return [...curl, `--data-binary ${quote(`@${fileName}`)} -o ${output}`];
  }
  return [
    ...messageLines({ ...request, devices: described }),
    ...curl.map((line, index) => (index === 0 ? `| ${line}` : line)),
    "-H 'Content-Type: application/json' --data-binary @-",
    `| jq -r .module | base64 -d >${output}`,
  ];
}

/**
 * A `printf` of what a URL cannot carry, as JSON. The shell reads each file.
 * @param {Request} request
 */
function messageLines({ fileName, includes, devices, shader }) {
  // No name or option has a NUL, so this stands only for a file's content.
  const content = "\0";
  const message = {
    source: content,
    ...(includes.length > 0 && { includes: includes.map(({ name }) => ({ name, content })) }),
    ...(devices.length > 0 && { devices: devices.map((it) => ({ ...it, description: content })) }),
    ...(Object.keys(shader).length > 0 && { shader }),
  };
  const format = JSON.stringify(message)
    .replaceAll("%", "%%")
    .replaceAll(`:${JSON.stringify(content)}`, ':"%s"')
    .replaceAll("\\", "\\\\");
  const names = [fileName, ...[...includes, ...devices].map(({ name }) => name)];
  return [`printf ${quote(format)}`, ...names.map((name) => `"$(base64 <${quote(name)} | tr -d '\\n')"`)];
}

/**
 * @param {Request} request
 * @param {Setting[]} settings
 */
function clientLines({ fileName, includes, devices }, settings) {
  /** @type {(flag: string, word: string) => string} */
  const argument = (flag, word) => `${flag}${/^[-@]/.test(word) ? "=" : " "}${quote(word)}`;
  const flags = [
    ...settings.flatMap(({ flag, value }) =>
      value === true ? flag : spell(value).map((word) => argument(flag, word)),
    ),
    ...devices.map(({ name, profile }) => argument("--device", profile ? `${name}#${profile}` : name)),
    ...(includes.length > 0 ? ["-I ."] : []),
  ];
  return [
    `spvc-client compile ${quote(fileName)} -o ${quote(moduleName(fileName))}`,
    flags.join(" "),
    `--server ${quote(base.href.slice(0, -1))}`,
  ];
}

/**
 * @param {string} program
 * @param {string[]} lines
 */
function command(program, lines) {
  const text = element("pre", { className: "code" }, [lines.join(" \\\n  ")]);
  const button = element("button", { ariaLabel: `Copy the ${program} command` }, ["Copy"]);
  button.addEventListener("click", () => copy(text, button));
  return element("div", {}, [element("h2", {}, [program, button]), text]);
}

/**
 * One word of a POSIX shell.
 * @param {string} word
 */
function quote(word) {
  return /^[\w@:,./-][\w@:,./=-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

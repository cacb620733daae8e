// Turns a view into the request for one of its targets.

import { Problem } from "./api.js";
import { optionsOf } from "./options.js";

/**
 * @import { Value } from "./options.js"
 * @import { Target, View } from "./view.js"
 *
 * @typedef {object} Inputs
 * @property {string} source In base64, as the other files are.
 * @property {string} fileName
 * @property {string} language
 * @property {{name: string, content: string}[]} includes
 * @property {string} target
 * @property {string[]} features
 * @property {string} spirvVersion
 * @property {{name: string, description?: string, profile?: string}[]} devices
 * @property {Record<string, Value>} shader
 *
 * @typedef {Inputs & Record<string, unknown>} Request A `CompileRequest`, in its JSON form.
 */

/**
 * @param {View} view
 * @param {Target} target
 * @param {Record<string, string>} inferred Values for the options that are left empty.
 * @returns {Request | Problem}
 */
export function requestFor({ source, includes, devices, language, options }, target, inferred) {
  const { device: name, profile } = target;
  const described = devices.find((file) => file.name === name);
  /** @type {Request} */
  const request = {
    source: btoa(source.bytes),
    fileName: source.name,
    language,
    includes: includes.map((file) => ({ name: file.name, content: btoa(file.bytes) })),
    target: target.environment,
    features: featureList(target.features),
    spirvVersion: target.spirvVersion,
    devices: name ? [described ? { name, description: btoa(described.bytes), profile } : { name }] : [],
    shader: {},
  };
  try {
    for (const { field, parameter, parse = String } of optionsOf(language)) {
      const text = options[field]?.trim() || inferred[field];
      if (text) (parameter ? request : request.shader)[field] = parse(text);
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const diagnostics = [{ severity: "error", message: error.message, file: "", line: 0, column: 0 }];
    return new Problem({ status: 400, title: "An option cannot be read", diagnostics });
  }
  return request;
}

/** @param {string} typed */
export function featureList(typed) {
  return typed.split(/[\s,]+/).filter(Boolean);
}

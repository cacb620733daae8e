// Each option of a compile request: its control, its languages, and its spelling in a URL and for `spvc-client`.

import { STAGES } from "./languages.js";

/**
 * @typedef {string | boolean | (string | number | BindingBase)[]} Value
 * @typedef {{kind: string, base: number, stage?: string, set?: number}} BindingBase
 *
 * @typedef {object} Option
 * @property {string} field Of `CompileRequest` if it has a `parameter`, and otherwise of `ShaderOptions`.
 * @property {string} label
 * @property {string} [parameter] In a URL.
 * @property {string} flag Of `spvc-client`.
 * @property {string[]} [languages] If not all.
 * @property {boolean} [common] It is always in sight.
 * @property {"checkbox" | "lines"} [control] If it is neither a list of choices nor one line of text.
 * @property {string[]} [choices]
 * @property {string} [hint] What leaving it empty means, or an example.
 * @property {(text: string) => Value} [parse] Throws a `SyntaxError` that says what to type.
 */

const GLSLANG = ["glsl", "hlsl"];
const ALL_BUT_KIR = [...GLSLANG, "slang", "wgsl", "opencl", "spirv"];

/**
 * @param {string} field
 * @param {string} label
 * @param {string[]} languages
 * @param {string} flag
 * @returns {Option}
 */
function checkbox(field, label, languages, flag) {
  return { field, label, languages, flag, control: "checkbox", parse: () => true };
}

/** @type {Option[]} */
// biome-ignore format: a table
export const OPTIONS = [
  { field: "entry", label: "Entry point", parameter: "entry", flag: "--entry", common: true, hint: "all" },
  { field: "stage", label: "Stage", parameter: "stage", flag: "--stage", common: true, hint: "automatic",
    languages: [...GLSLANG, "slang"], choices: [...STAGES.keys()] },
  { field: "optimize", label: "Optimize", parameter: "optimize", flag: "--optimize", common: true, hint: "none",
    choices: ["performance", "size"] },
  { field: "defines", label: "Defines", parameter: "define", flag: "--define", common: true, hint: "e.g. FOG N=4",
    languages: [...GLSLANG, "slang", "wgsl", "opencl"], parse: (text) => words(text).flatMap((it) => it.replace(/^-D/, "") || []) },
  { field: "debugLevel", label: "Debug info", parameter: "debug_level", flag: "--debug-level", hint: "none",
    choices: ["lines", "variables", "source"] },
  { field: "pathPrefixMap", label: "Path prefix map", parameter: "path_prefix_map", flag: "--path-prefix-map",
    hint: "OLD=NEW", parse: words },
  { field: "requireCompiler", label: "Required compiler", parameter: "require_compiler", flag: "--compiler", hint: "any" },
  { field: "workgroupSize", label: "Workgroup size", parameter: "workgroup_size", flag: "--workgroup-size",
    hint: "e.g. 64,1,1", languages: ["opencl", "spirv"], parse: workgroupSize },
  { field: "clStd", label: "OpenCL C version", parameter: "cl_std", flag: "--cl-std", hint: "default",
    languages: ["opencl"], choices: ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"] },
  { field: "clOptions", label: "Build options", parameter: "cl_option", flag: "--cl-option",
    hint: "e.g. -cl-fast-relaxed-math", languages: ["opencl"], parse: (text) => [text] },
  { field: "slangOptions", label: "Options of slangc", parameter: "slang_option", flag: "--slang-option",
    hint: "e.g. -matrix-layout-row-major", languages: ["slang"], parse: (text) => [text] },
  { field: "glslVersion", label: "GLSL version", flag: "--glsl-version", hint: "e.g. 450core", languages: ["glsl"] },
  { field: "bindingBases", label: "Binding bases", flag: "--binding-base", hint: "e.g. texture=16",
    languages: GLSLANG, parse: (text) => text.split(/[\s,]+/).filter(Boolean).map(bindingBase) },
  { field: "sourceEntry", label: "Function to start at", flag: "--source-entry", hint: "the entry point",
    languages: GLSLANG },
  { field: "preamble", label: "Preamble", flag: "--preamble", control: "lines", hint: "#extension, #define, #undef",
    languages: GLSLANG, parse: (text) => text.split("\n").filter((line) => line.trim()) },
  checkbox("autoBindUniforms", "Assign bindings", GLSLANG, "--auto-bind-uniforms"),
  checkbox("autoMapLocations", "Assign locations", GLSLANG, "--auto-map-locations"),
  checkbox("invertY", "Invert Y", ["hlsl"], "--invert-y"),
  checkbox("nanClamp", "NaN-aware clamp", GLSLANG, "--nan-clamp"),
  checkbox("hlslOffsets", "HLSL's offsets", ["glsl"], "--hlsl-offsets"),
  checkbox("hlsl16bitTypes", "16-bit types", ["hlsl"], "--hlsl-16bit-types"),
  checkbox("glslangDefaults", "glslang's defaults", GLSLANG, "--glslang-defaults"),
  checkbox("stripNames", "Strip names", ALL_BUT_KIR, "--strip-names"),
  checkbox("removeUnusedBindings", "Remove unused bindings", ALL_BUT_KIR, "--remove-unused-bindings"),
];

/** @param {string} language */
export function optionsOf(language) {
  return OPTIONS.filter(({ languages }) => languages?.includes(language) ?? true);
}

/**
 * Splits at white space that is not in quotes, and drops the quotes.
 * @param {string} text
 */
function words(text) {
  const found = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return found.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** @param {string} text */
function workgroupSize(text) {
  const numbers = text.split(/[\s,x×]+/).filter(Boolean);
  if (numbers.length > 0 && numbers.every((it) => /^\d{1,9}$/.test(it))) return numbers.map(Number);
  throw new SyntaxError("a workgroup size is like 64,1,1");
}

/**
 * @param {string} text
 * @returns {BindingBase}
 */
function bindingBase(text) {
  const [, stage, kind, set, base] = /^(?:(\w+):)?([\w-]+)(?:@(\d{1,9}))?=(\d{1,9})$/.exec(text) ?? [];
  if (!kind) throw new SyntaxError("a binding base is like texture=16, or for one stage and set fragment:texture@1=16");
  return { kind, base: Number(base), stage, set: set ? Number(set) : undefined };
}

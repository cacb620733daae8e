// Finds entry points and their stages in a source. The server lists only those that it has compiled, and for HLSL it
// must be told one. This reads no macros, so what it finds are suggestions, which the options override.

import { isModule, toArray, toText } from "./bytes.js";
import { namesStage } from "./languages.js";

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} stage Empty if it is not known.
 * @property {boolean} [unmarked] The compiler cannot tell that the function is an entry point.
 */

/** No declaration is longer, and the patterns would be slow on a text that is all one. */
const LONGEST_HEAD = 4000;
const OP_ENTRY_POINT = 15;

/** @type {[RegExp, string][]} */
const HLSL_ATTRIBUTES = [
  [/\[\s*(?:patchconstantfunc|outputcontrolpoints)/i, "tesscontrol"],
  [/\[\s*domain/i, "tesseval"],
  [/\[\s*maxvertexcount/i, "geometry"],
  [/\[\s*outputtopology/i, "mesh"],
  [/\[\s*numthreads/i, "compute"],
];
/** @type {[RegExp, string][]} */
const HLSL_OUTPUTS = [
  [/:\s*SV_(?:Target|Depth)/i, "fragment"],
  [/:\s*(?:SV_)?Position/i, "vertex"],
  [/:\s*(?:COLOR|DEPTH)/i, "fragment"],
];
/** @type {[RegExp, string][]} */
const GLSL_SIGNS = [
  [/\bEmitMeshTasksEXT\b/, "task"],
  [/\bSetMeshOutputsEXT\b/, "mesh"],
  [/\blocal_size_[xyz]|\bgl_GlobalInvocationID\b/, "compute"],
  [/\bEmit(?:Stream)?Vertex\b/, "geometry"],
  [/\bgl_TessCoord\b/, "tesseval"],
  [/\blayout\s*\(\s*vertices\b/, "tesscontrol"],
  [/\bgl_Position\b/, "vertex"],
  [/\bgl_Frag|\bdiscard\b|\bout\s+(?:\w+p\s+)?[iu]?vec4\b/, "fragment"],
];
const DIRECT3D_STAGES = new Map(
  Object.entries({
    pixel: "fragment",
    hull: "tesscontrol",
    domain: "tesseval",
    amplification: "task",
    raygeneration: "raygen",
  }),
);

/**
 * The source's entry points, and values for `entry` and `stage` where the compiler needs one and none is given.
 * @param {import("./view.js").View} view
 * @returns {{entries: Entry[], inferred: Record<string, string>}}
 */
export function inspect({ source, language, options }) {
  if (isModule(source.bytes)) return { entries: inModule(toArray(source.bytes)), inferred: {} };
  const text = toText(source.bytes);
  const code = language === "spirv" ? text : text.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, " ");
  const found = inText(code, language);
  const entries = [...new Map(found.map((it) => [it.name, it])).values()];

  /** @type {Record<string, string>} */
  const inferred = {};
  let stage = language === "glsl" && !namesStage(source.name) ? firstMatch(GLSL_SIGNS, code) : "";
  const needsOne = language === "hlsl" || entries.every(({ unmarked }) => unmarked);
  const wanted = options.sourceEntry?.trim() || options.entry?.trim();
  const usual = needsOne ? (entries.find(({ name }) => name === "main") ?? entries[0]) : undefined;
  const chosen = wanted ? entries.find(({ name }) => name === wanted) : usual;
  if (chosen && (language === "hlsl" || chosen.unmarked)) {
    if (!wanted) inferred.entry = chosen.name;
    stage = chosen.stage;
  }
  if (stage && !/#\s*pragma\s+shader_stage/.test(code)) inferred.stage = stage;
  return { entries, inferred };
}

/**
 * @param {string} code With no comments.
 * @param {string} language
 * @returns {Entry[]}
 */
function inText(code, language) {
  /** @param {RegExp} pattern */
  const all = (pattern) =>
    Array.from(code.matchAll(pattern), ({ groups }) => ({ name: groups?.name ?? "", stage: groups?.stage ?? "" }));
  switch (language) {
    case "kir":
      return all(/^[ \t]*(?:kernel|(?<stage>vertex|fragment))[ \t]+(?<name>\w+)[ \t]*\(/gm);
    case "wgsl":
      return all(/@(?<stage>compute|vertex|fragment)\b[^{};]{0,300}?\bfn\s+(?<name>\p{ID_Continue}+)/gu);
    case "opencl":
      return all(/^[^#\n]{0,200}?\b(?:__)?kernel\b[^{};#]{0,300}?\bvoid\s+(?!__attribute__)(?<name>\w+)\s*\(/gm);
    case "spirv":
      return all(/^[ \t]*OpEntryPoint\s+\w+\s+%\w+\s+"(?<name>[^"\n]*)"/gm);
    case "hlsl":
    case "slang":
      return inHlsl(code);
    default:
      return [];
  }
}

/**
 * The functions that have a stage's attribute, or that have semantics and are called by no other.
 * @param {string} code
 * @returns {Entry[]}
 */
function inHlsl(code) {
  const blocks = outermostBlocks(code.replace(/^[ \t]*#(?:.*\\\n)*.*/gm, ""));
  const structs = new Map(
    blocks.map(({ head, body }) => [/\bstruct\s+(\w+)/.exec(head)?.[1], firstMatch(HLSL_OUTPUTS, body)]),
  );
  const called = new Set(blocks.flatMap(({ body }) => body.match(/\b\w+(?=\s*\()/g) ?? []));
  const helpers = new Set(Array.from(code.matchAll(/patchconstantfunc\s*\(\s*"(\w+)"/gi), (match) => match[1]));
  /** @param {string} outputs Declarations, which have semantics or name a struct that has. */
  const stageOf = (outputs) =>
    firstMatch(HLSL_OUTPUTS, outputs) ||
    (outputs
      .split(/\W+/)
      .map((word) => structs.get(word))
      .find(Boolean) ??
      "");

  return blocks.flatMap(({ head }) => {
    const bare = head.replace(/\[[^[\]]*\]+/g, " ");
    const [, type = "", name, parameters = "", semantic = ""] =
      /\b(\w+)>?\s+(\w+)\s*\(([^()]*)\)\s*(:\s*\w+\s*)?$/.exec(bare) ?? [];
    if (!name || helpers.has(name)) return [];
    const marked = /\[\s*shader\s*\(\s*"(\w+)"/.exec(head)?.[1];
    if (marked) return { name, stage: DIRECT3D_STAGES.get(marked) ?? marked };
    const outputs = [type, semantic, ...parameters.split(",").filter((it) => /\bout\b/.test(it))].join();
    const stage = firstMatch(HLSL_ATTRIBUTES, head) || stageOf(outputs);
    return (stage || name === "main") && !called.has(name) ? { name, stage, unmarked: true } : [];
  });
}

/**
 * Each pair of braces that is in no other, with the declaration before it.
 * @param {string} code
 */
function outermostBlocks(code) {
  const blocks = [];
  let [depth, start, open] = [0, 0, 0];
  for (const { 0: sign, index } of code.matchAll(/[{};]/g)) {
    if (sign === "{" && depth++ === 0) open = index;
    if (sign === "}" && depth > 0 && --depth === 0) {
      blocks.push({ head: code.slice(Math.max(start, open - LONGEST_HEAD), open), body: code.slice(open, index) });
    }
    if (depth === 0) start = index + 1;
  }
  return blocks;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Entry[]}
 */
function inModule(bytes) {
  const data = new DataView(bytes.buffer);
  const words = Uint32Array.from({ length: bytes.length >> 2 }, (_, at) => data.getUint32(4 * at, bytes[0] === 3));
  const entries = [];
  for (let at = 5, count = 1; at < words.length && count > 0; at += count) {
    const first = words[at] ?? 0;
    count = first >>> 16;
    if ((first & 0xffff) !== OP_ENTRY_POINT) continue;
    const [name = ""] = new TextDecoder().decode(words.slice(at + 3, at + count)).split("\0");
    entries.push({ name, stage: "" });
  }
  return entries;
}

/**
 * @param {[RegExp, string][]} signs
 * @param {string} text
 */
function firstMatch(signs, text) {
  return signs.find(([sign]) => sign.test(text))?.[1] ?? "";
}

// Colours one line at a time. Each named group of a pattern is a class in editor.css.

import { span } from "./dom.js";

/** @param {string} list */
const words = (list) => `\\b(?:${list.replaceAll(" ", "|")})\\b`;
const STRING = /(?<string>"(?:[^"\\]|\\.)*"?)/.source;
const NUMBER = /(?<number>\b\d[\w.]*)/.source;

/**
 * @param {string} keywords
 * @param {RegExp} types
 */
function curlyLanguage(keywords, types) {
  const shared = "if else switch case default break continue return struct const true false";
  return new RegExp(
    [
      /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$))/.source,
      STRING,
      `(?<keyword>[#@]\\w+|${words(`${shared} ${keywords}`)})`,
      `(?<type>\\b(?:${types.source})\\b)`,
      NUMBER,
      /(?<call>\b\w+(?=\())/.source,
    ].join("|"),
    "g",
  );
}

const C_KEYWORDS = "for while do discard in out inout uniform";

/** @type {Record<string, RegExp>} */
const PATTERNS = {
  kir: curlyLanguage(
    "type fn kernel vertex fragment workgroup let var shared loop block read",
    /[uif]\d+|bool|vec|mat|array|runtime_array|buffer|uniform|ptr|image|sampler|sampled_image/,
  ),
  glsl: curlyLanguage(
    `${C_KEYWORDS} layout buffer shared readonly writeonly coherent flat`,
    /void|bool|double|(?:u?int|float)(?:\d+_t)?|[a-z]?\d*(?:vec|mat)[\dx]+|[ui]?(?:sampler|image)\w*/,
  ),
  hlsl: curlyLanguage(
    `${C_KEYWORDS} cbuffer register static groupshared`,
    /void|(?:bool|u?int|half|float|double)[\dx]*|\w*(?:Buffer|Texture\dD|SamplerState)/,
  ),
  slang: curlyLanguage(
    `${C_KEYWORDS} cbuffer register static groupshared import module interface extension public func let var`,
    /void|(?:bool|u?int|half|float|double)[\dx]*(?:_t)?|\w*(?:Buffer|Texture\dD|SamplerState)/,
  ),
  wgsl: curlyLanguage(
    "fn let var override alias enable for while loop continuing discard",
    /[uif]\d+|bool|(?:vec|mat)[\dx]+[fhiu]?|array|atomic|ptr|sampler|texture_\w+/,
  ),
  opencl: curlyLanguage(
    "for while do goto typedef static inline restrict volatile (?:__)?(?:kernel|global|local|constant|private)",
    /void|bool|unsigned|size_t|(?:u?(?:char|short|int|long)|half|float|double)\d*|(?:image\w+|sampler|event)_t/,
  ),
  spirv: new RegExp(
    [/(?<comment>;.*)/.source, STRING, /(?<id>%\w+)|(?<keyword>\bOp\w+)/.source, NUMBER].join("|"),
    "g",
  ),
};

/** Longer lines stay plain: they are generated, and would be many elements. */
const LONGEST_LINE = 2000;

/**
 * @param {string} line
 * @param {string} language
 * @returns {(Node | string)[]}
 */
export function highlight(line, language) {
  const pattern = Object.hasOwn(PATTERNS, language) && PATTERNS[language];
  if (!pattern || line.length > LONGEST_LINE) return [line];
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(pattern)) {
    const group = Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined);
    parts.push(line.slice(end, match.index), span(group?.[0] ?? "", match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

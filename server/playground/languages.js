// The languages' names and extensions, and which language a file or a text is in.

/** Each stage, with the extension of its GLSL files. */
export const STAGES = new Map(
  `vertex:vert fragment:frag compute:comp geometry:geom tesscontrol:tesc tesseval:tese task:task mesh:mesh
  raygen:rgen intersection:rint anyhit:rahit closesthit:rchit miss:rmiss callable:rcall`
    .split(/\s+/)
    .map((pair) => /** @type {[string, string]} */ (pair.split(":"))),
);

/** A text is in the first language whose sign it has. A new file gets the first extension. */
const LANGUAGES = [
  { name: "spirv", title: "SPIR-V", extensions: ["spvasm", "spv"], sign: /^[ \t]*Op(?:Capability|MemoryModel) /m },
  {
    name: "glsl",
    title: "GLSL",
    extensions: ["glsl", ...STAGES.values()],
    sign: /^[ \t]*(?:#[ \t]*version \d|layout ?\()/m,
  },
  { name: "wgsl", title: "WGSL", extensions: ["wgsl"], sign: /@(?:compute|vertex|fragment|workgroup_size)\b/ },
  { name: "opencl", title: "OpenCL C", extensions: ["cl"], sign: /\b(?:__kernel\b|kernel\s+(?:void|__attribute__))/ },
  { name: "kir", title: "KIR", extensions: ["kir"], sign: /^(?:kernel|vertex|fragment) \w+\(/m },
  { name: "slang", title: "Slang", extensions: ["slang"], sign: /\[shader\(|^(?:import|module) [\w."/-]+;/m },
  { name: "hlsl", title: "HLSL", extensions: ["hlsl", "fx"], sign: /: *SV_\w|\[numthreads|\bcbuffer\b/i },
];

/** @param {string} language */
export function titleOf(language) {
  return LANGUAGES.find(({ name }) => name === language)?.title ?? language;
}

/** @param {string} fileName */
export function languageOfName(fileName) {
  const extension = fileName.toLowerCase().split(".").slice(1).pop() ?? "";
  return LANGUAGES.find(({ extensions }) => extensions.includes(extension))?.name;
}

/** @param {string} text */
export function languageOfText(text) {
  return LANGUAGES.find(({ sign }) => sign.test(text))?.name;
}

/**
 * Whether the compiler of one language takes a source that looks like another.
 * @param {string} language
 * @param {string | undefined} apparent
 */
export function takes(language, apparent) {
  return language === apparent || (language === "slang" && apparent === "hlsl");
}

/**
 * The name, with an extension that suits the language.
 * @param {string} fileName
 * @param {string} language
 */
export function nameFor(fileName, language) {
  if (takes(language, languageOfName(fileName))) return fileName;
  const extension = LANGUAGES.find(({ name }) => name === language)?.extensions[0] ?? "txt";
  return `${fileName.replace(/\.\w+$/, "")}.${extension}`;
}

/**
 * Whether the server can tell the stage from the name, as in `a.frag` or `a.frag.glsl`.
 * @param {string} fileName
 */
export function namesStage(fileName) {
  const extension = /\.(\w+)$/.exec(fileName.replace(/\.[gh]lsl$/, ""))?.[1] ?? "";
  return [...STAGES.values()].includes(extension);
}

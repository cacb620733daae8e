// What dropped or picked files mean: each is a device, an include or a source.

import { fromArray, fromText, isModule, toText, utf16Encoding } from "./bytes.js";
import { placeIncludes } from "./includes.js";
import { languageOfName, languageOfText } from "./languages.js";
import { plainName, sourceName, withSource } from "./view.js";

/** @import { NamedFile, Target, View } from "./view.js" */

/** The server's limit on a source. */
const LARGEST_FILE = 16 << 20;

/**
 * @param {File[]} files
 * @returns {Promise<{devices: NamedFile[], others: NamedFile[], complaints: string[]}>}
 */
export async function readFiles(files) {
  const devices = [];
  const others = [];
  const complaints = [];
  for (const file of files) {
    const { name, size } = file;
    const buffer = size > LARGEST_FILE ? undefined : await file.arrayBuffer().catch(() => undefined);
    if (!buffer) {
      complaints.push(
        size > LARGEST_FILE ? `${name} is over the limit of 16 MiB.` : `${name} cannot be read as a file.`,
      );
      continue;
    }
    let bytes = fromArray(new Uint8Array(buffer));
    if (profilesOf(bytes).length > 0) {
      devices.push({ name: plainName(name), bytes });
      continue;
    }
    if (utf16Encoding(bytes)) {
      bytes = fromText(toText(bytes));
      complaints.push(`${name} is in UTF-16, which the compilers do not read. The page has it in UTF-8.`);
    }
    if (/\.json$/i.test(name)) complaints.push(`${name} is not the output of vulkaninfo --json, or a Vulkan profile.`);
    else if (bytes.includes("\0") && !isModule(bytes)) complaints.push(`${name} is neither text nor SPIR-V.`);
    else others.push({ name, bytes });
  }
  return { devices, others, complaints };
}

/**
 * The profiles in a device's file. Any other file has none.
 * @param {import("./bytes.js").Bytes} bytes
 */
export function profilesOf(bytes) {
  try {
    return Object.keys(JSON.parse(toText(bytes)).profiles);
  } catch {
    return [];
  }
}

/**
 * Adds a device's file to the view, beside any other of that name, and makes it the target.
 * @param {View} view
 * @param {Target} target
 * @param {NamedFile} file
 */
export function useDevice(view, target, { name: wanted, bytes }) {
  let name = wanted;
  for (let number = 2; view.devices.some((it) => it.name === name && it.bytes !== bytes); number++) {
    name = wanted.replace(/(\.\w+)?$/, `-${number}$1`);
  }
  if (!view.devices.some((it) => it.name === name)) view.devices.push({ name, bytes });
  chooseDevice(view, target, name);
}

/**
 * @param {View} view
 * @param {Target} target
 * @param {string} device
 */
export function chooseDevice(view, target, device) {
  const profiles = profilesOf(view.devices.find(({ name }) => name === device)?.bytes ?? "");
  const profile = profiles.length > 1 ? profiles[0] : "";
  Object.assign(target, { device, profile, environment: device ? "" : "vulkan1.2", features: "", spirvVersion: "" });
}

/**
 * Sorts files into new sources, each with its includes, and includes of the open source.
 * @param {View} view
 * @param {NamedFile[]} files
 * @param {string[]} missing The includes that the server has asked for.
 * @returns {{views: View[], includes: NamedFile[], unused: string[]}}
 */
export function sortFiles(view, files, missing) {
  const forOpen = placeIncludes([view.source, ...view.includes], files, missing);
  const included = placeIncludes(files, files);
  const unclaimed = files.filter((it) => !forOpen.has(it) && !included.has(it));
  // Of a folder's files, those that nothing includes may still be headers. Files may also include each other.
  const named = unclaimed.filter((it) => languageOfName(it.name));
  const sources = named.length > 0 || forOpen.size > 0 ? named : unclaimed.length > 0 ? unclaimed : files.slice(0, 1);

  const views = sources.map((file) => {
    const source = { name: sourceName(file.name), bytes: file.bytes };
    const includes = renamed(placeIncludes([source], files));
    // A newer version of the open file keeps its options and its includes.
    if (source.name === view.source.name) return withIncludes({ ...structuredClone(view), source }, includes);
    return { ...withSource(view, source, languageOf(file) ?? view.language), includes };
  });
  const includes = views.length > 0 ? [] : renamed(forOpen);
  const used = new Set([...includes, ...views.flatMap((it) => [it.source, ...it.includes])].map(({ bytes }) => bytes));
  return { views, includes, unused: files.filter(({ bytes }) => !used.has(bytes)).map(({ name }) => name) };
}

/**
 * @param {View} view
 * @param {NamedFile[]} includes They replace those of the same names.
 * @returns {View}
 */
export function withIncludes(view, includes) {
  const kept = view.includes.filter(({ name }) => !includes.some((it) => it.name === name));
  return { ...view, includes: [...kept, ...includes] };
}

/** @param {Map<NamedFile, string>} names */
function renamed(names) {
  return Array.from(names, ([{ bytes }, name]) => ({ name, bytes }));
}

/** @param {NamedFile} file */
function languageOf({ name, bytes }) {
  return isModule(bytes) ? "spirv" : (languageOfName(name) ?? languageOfText(toText(bytes)));
}

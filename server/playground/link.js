// A view as the fragment of a URL, which a browser sends to no server.

import { fromArray, toArray } from "./bytes.js";
import { OPTIONS } from "./options.js";
import { plainName, sourceName } from "./view.js";

/** @import { NamedFile, Target, View } from "./view.js" */

const PREFIX = "#view=";
/** Browsers drop URLs from about 1 MiB on. */
const LONGEST_FRAGMENT = 1_000_000;
/** Of the JSON. A short fragment can stand for a thousand times its length. */
const LARGEST_VIEW = 4 << 20;
const MOST_FILES = 1000;
const LONGEST_SETTING = 16 << 10;

/** Its message is for the user. */
export class LinkError extends Error {}

/** @param {View} view */
export async function toFragment(view) {
  const devices = view.devices.filter(({ name }) => view.targets.some(({ device }) => device === name));
  const json = new Blob([JSON.stringify({ ...view, devices })]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(fromArray(new Uint8Array(packed)));
  if (json.size > LARGEST_VIEW || base64.length > LONGEST_FRAGMENT) {
    throw new LinkError("This view is too large for a link. Send its files, which the Commands tab saves.");
  }
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * @param {string} fragment
 * @returns {Promise<View>}
 */
export async function fromFragment(fragment) {
  const tooLarge = new LinkError("This link is too large to open.");
  if (fragment.length > PREFIX.length + LONGEST_FRAGMENT) throw tooLarge;
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > LARGEST_VIEW) throw tooLarge;
      controller.enqueue(chunk);
    },
  });
  try {
    expect(fragment.startsWith(PREFIX));
    const packed = toArray(atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/")));
    const json = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
    return readView(await new Response(json).json());
  } catch {
    if (size > LARGEST_VIEW) throw tooLarge;
    throw new LinkError("This link is damaged, perhaps cut short on its way. Ask for it again.");
  }
}

/**
 * Anyone can make a link, so this takes only the fields of a view, and checks each.
 * @param {any} json
 * @returns {View}
 */
function readView({ source, includes, devices, language, options, targets }) {
  expect(includes.length + devices.length <= MOST_FILES);
  const stated = OPTIONS.filter(({ field }) => field in options);
  return {
    source: readFile(source, sourceName),
    includes: Array.from(includes, (it) => readFile(it, String)),
    devices: Array.from(devices, (it) => readFile(it, plainName)),
    language: readText(language),
    options: Object.fromEntries(stated.map(({ field }) => [field, readText(options[field])])),
    targets: [readTarget(targets[0]), readTarget(targets[1])],
  };
}

/**
 * @param {any} json
 * @param {(name: string) => string} mend
 * @returns {NamedFile}
 */
function readFile({ name, bytes }, mend) {
  expect(typeof bytes === "string" && !/[\u0100-\uffff]/.test(bytes));
  return { name: mend(readText(name)), bytes };
}

/**
 * @param {any} json
 * @returns {Target}
 */
function readTarget({ environment, device, profile, features, spirvVersion, tab }) {
  return {
    environment: readText(environment),
    device: readText(device) && plainName(device),
    profile: readText(profile),
    features: readText(features),
    spirvVersion: readText(spirvVersion),
    tab: readText(tab),
  };
}

/**
 * A terminal acts on a control character even inside quotes, so none may reach a command line.
 * @param {unknown} json
 */
function readText(json) {
  expect(typeof json === "string" && json.length <= LONGEST_SETTING && !/(?![\n\t])\p{Cc}/u.test(json));
  return json;
}

/**
 * @param {boolean} condition
 * @returns {asserts condition}
 */
function expect(condition) {
  if (!condition) throw new TypeError("not a view");
}

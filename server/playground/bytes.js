// A file's bytes, and the text in them.

/**
 * One character for each byte, as `btoa` takes. So a file reaches the server exactly as it is on disk, and in
 * JSON it still compresses as text does.
 * @typedef {string} Bytes
 */

/** How many arguments one call may safely have. */
const CHUNK = 8192;
const UTF8_MARK = "\xef\xbb\xbf";

/**
 * @param {Uint8Array} array
 * @returns {Bytes}
 */
export function fromArray(array) {
  let bytes = "";
  for (let at = 0; at < array.length; at += CHUNK) bytes += String.fromCharCode(...array.subarray(at, at + CHUNK));
  return bytes;
}

/** @param {Bytes} bytes */
export function toArray(bytes) {
  const array = new Uint8Array(bytes.length);
  for (let at = 0; at < bytes.length; at++) array[at] = bytes.charCodeAt(at);
  return array;
}

/**
 * Whether it starts with SPIR-V's magic number, in either byte order.
 * @param {Bytes} bytes
 */
export function isModule(bytes) {
  return bytes.startsWith("\x03\x02\x23\x07") || bytes.startsWith("\x07\x23\x02\x03");
}

/** @param {Bytes} bytes */
export function utf16Encoding(bytes) {
  if (bytes.startsWith("\xff\xfe")) return "utf-16le";
  return bytes.startsWith("\xfe\xff") ? "utf-16be" : undefined;
}

/**
 * The text as a text area holds it: with no byte-order mark, and with line feeds.
 * @param {Bytes} bytes
 */
export function toText(bytes) {
  const array = toArray(bytes);
  let text;
  try {
    text = new TextDecoder(utf16Encoding(bytes) ?? "utf-8", { fatal: true }).decode(array);
  } catch {
    text = new TextDecoder("windows-1252").decode(array);
  }
  return text.replace(/\r\n?/g, "\n");
}

/**
 * @param {string} text
 * @param {Bytes} [earlier] The version whose byte-order mark and line ends to keep.
 * @returns {Bytes} In UTF-8.
 */
export function fromText(text, earlier = "") {
  const lines = earlier.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  return (earlier.startsWith(UTF8_MARK) ? UTF8_MARK : "") + fromArray(new TextEncoder().encode(lines));
}

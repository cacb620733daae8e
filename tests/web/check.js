// Runs one test in a browser profile of its own. tests/farm/tests/farm/web.rs starts the servers.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { FIRST, folderWith, launch, Playground } from "./browser.js";

export const { OPEN_SERVER = "", GUARDED_SERVER = "", TOKEN = "", READER_TOKEN = "" } = process.env;
assert(OPEN_SERVER && GUARDED_SERVER && TOKEN && READER_TOKEN, "run this with: tests/run --test farm web::");

export const browser = await launch();

/**
 * @param {string} name
 * @param {(playground: Playground) => Promise<void>} body
 */
export function check(name, body, server = OPEN_SERVER) {
  return test(name, async (context) => {
    const profile = await browser.createBrowserContext();
    context.after(() => profile.close());
    await profile.overridePermissions(server, ["clipboard-read", "clipboard-sanitized-write"]);
    const playground = await Playground.open(profile, server);
    if (server !== GUARDED_SERVER) await playground.settle();
    await body(playground);
    assert.deepEqual(playground.faults, []);
  });
}

/**
 * Runs each command of the first pane, and returns the module that they and the Download button all give.
 * @param {Playground} it
 * @param {object} [options]
 * @param {string} [options.folder] Where the user's files are. With none, they are saved from the page.
 */
export async function assertCommandsGiveTheDownload(it, { folder } = {}) {
  await it.assertCompiled();
  await it.click(`${FIRST} [value=commands]`);
  const cwd = folder ?? (await saveFiles(it));
  const { name, bytes } = await it.download(`${FIRST} .download`);
  assert.equal(bytes.readUInt32LE(), 0x07230203);
  assert.equal(await it.text(`${FIRST} .bytes`), `${bytes.length.toLocaleString("en")} bytes`);

  const commands = await it.texts(`${FIRST} .commands pre`);
  assert.equal(commands.length, 2);
  for (const command of commands) {
    assert(!command.includes(TOKEN));
    execSync(command, { cwd, stdio: "pipe", env: { ...process.env, SPVC_TOKEN: TOKEN } });
    assert(readFileSync(`${cwd}/${name}`).equals(bytes), command);
    rmSync(`${cwd}/${name}`);
  }
  return { bytes, folder: cwd };
}

/** @param {Playground} it */
async function saveFiles(it) {
  /** @type {import("./browser.js").Files} */
  const files = {};
  const buttons = `${FIRST} .commands p button`;
  for (const [index, name] of (await it.texts(buttons)).entries()) {
    files[name] = (await it.download(`${buttons}:nth-of-type(${index + 1})`)).bytes;
  }
  return folderWith(files).folder;
}

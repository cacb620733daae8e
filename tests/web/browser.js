// Drives the playground in Debian's headless Chromium.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import puppeteer from "puppeteer-core";

/**
 * @import { Browser, BrowserContext, KeyInput, Page } from "puppeteer-core"
 * @typedef {Record<string, string | Uint8Array>} Files The content of each, by its path.
 */

export const FIRST = '[aria-label="First target"]';
export const SECOND = '[aria-label="Second target"]';

/** How long to wait for what should come at once, on a machine that may be busy. */
const WAIT_LIMIT_MS = 120_000;

export function launch() {
  return puppeteer.launch({
    executablePath: "/usr/bin/chromium",
    pipe: true,
    timeout: WAIT_LIMIT_MS,
    // Chromium's sandbox does not start as root or in a container. It loads only our own page.
    args: [
      "--no-sandbox",
      "--no-proxy-server",
      "--disable-lcd-text",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    ],
  });
}

/**
 * Writes files into a new folder below the current one.
 * @param {Files} files
 */
export function folderWith(files) {
  const folder = resolve(mkdtempSync("files"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, content);
  }
  return { folder, paths: Object.keys(files).map((name) => `${folder}/${name}`) };
}

/** One tab. */
export class Playground {
  /**
   * @param {Page} page
   * @param {string[]} faults
   */
  constructor(page, faults) {
    this.page = page;
    this.faults = faults;
  }

  /**
   * @param {Browser | BrowserContext} browser
   * @param {string} url
   * @param {string[]} faults Gets uncaught errors, breaches of the content security policy, and requests to other hosts.
   */
  static async open(browser, url, faults = []) {
    const page = await browser.newPage();
    page.setDefaultTimeout(WAIT_LIMIT_MS);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.text().startsWith("Failed to load") || faults.push(message.text()));
    page.on("request", (it) => new URL(it.url()).origin === new URL(url).origin || faults.push(it.url()));
    await page.setViewport({ width: 1440, height: 800 });
    await page.goto(url);
    return new Playground(page, faults);
  }

  /** Waits until both panes show the result for what the page now holds. */
  async settle() {
    const isSettled = () =>
      document.querySelectorAll('.pane[aria-busy="false"]').length === 2 &&
      !document.querySelector('[aria-busy="true"]');
    await this.page.waitForFunction(isSettled, { polling: "mutation" });
  }

  /** The page would ask before it is left with a write under way. A read ends only after those. */
  async reload() {
    await this.page.evaluate(
      () =>
        new Promise((resolve) => {
          const opening = indexedDB.open("spvc-playground");
          opening.onsuccess = () => {
            opening.result.transaction("work").objectStore("work").count().onsuccess = () => resolve(undefined);
          };
        }),
    );
    await this.page.reload();
    await this.settle();
  }

  /**
   * @param {string} selector
   * @param {string} value
   */
  async choose(selector, value) {
    assert.deepEqual(await this.page.select(selector, value), [value]);
    await this.settle();
  }

  /** @param {string} selector */
  async click(selector) {
    await this.page.click(selector);
    await this.settle();
  }

  /**
   * Replaces a field's text, and leaves the field.
   * @param {string} selector
   * @param {string} text
   */
  async fill(selector, text) {
    await this.page.focus(selector);
    await this.shortcut("a");
    await (text ? this.page.keyboard.sendCharacter(text) : this.page.keyboard.press("Delete"));
    await this.page.keyboard.press("Tab");
    await this.settle();
  }

  /**
   * Pastes over the whole source, through the clipboard.
   * @param {string} text
   */
  async paste(text) {
    await this.page.focus("#source");
    await this.page.evaluate((it) => navigator.clipboard.writeText(it), text);
    await this.shortcut("a");
    await this.shortcut("v");
    await this.settle();
  }

  /** @param {KeyInput} key */
  async shortcut(key) {
    await this.page.keyboard.down("Control");
    await this.page.keyboard.press(key);
    await this.page.keyboard.up("Control");
  }

  /**
   * Presses Tab until the element has the focus.
   * @param {string} selector
   */
  async tabTo(selector) {
    for (let presses = 0; presses < 100; presses++) {
      await this.page.keyboard.press("Tab");
      if (await this.page.$(`${selector}:focus`)) return;
    }
    assert.fail(`Tab does not reach ${selector}`);
  }

  /**
   * Drags files from the disk onto an element, and returns their folder.
   * @param {Files} files
   */
  async drop(files, selector = "#workbench") {
    const { folder, paths } = folderWith(files);
    const place = await (await this.page.waitForSelector(selector))?.clickablePoint();
    assert(place);
    const session = await this.page.createCDPSession();
    const data = { items: [], files: paths, dragOperationsMask: 1 };
    await this.#untilFilesAreRead(async () => {
      for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
        await session.send("Input.dispatchDragEvent", { type, ...place, data });
      }
    });
    return folder;
  }

  /**
   * Chooses files in the dialog that an action opens.
   * @param {Files} files
   * @param {() => Promise<void>} action
   */
  async pick(files, action) {
    const opening = this.page.waitForFileChooser();
    // A key could overtake the order to intercept the dialog. A script cannot.
    await this.page.evaluate(() => {});
    const [chooser] = await Promise.all([opening, action()]);
    await this.#untilFilesAreRead(() => chooser.accept(folderWith(files).paths));
  }

  /** @param {() => Promise<void>} action */
  async #untilFilesAreRead(action) {
    await this.page.$eval("#workbench", (it) => it.removeAttribute("aria-busy"));
    await action();
    await this.page.waitForSelector('#workbench[aria-busy="false"]');
    await this.settle();
  }

  /**
   * Clicks, and returns the file that the browser then saves.
   * @param {string} selector
   */
  async download(selector) {
    const { folder } = folderWith({});
    const session = await this.page.browser().target().createCDPSession();
    await session.send("Browser.setDownloadBehavior", {
      behavior: "allowAndName",
      browserContextId: this.page.browserContext().id,
      downloadPath: folder,
      eventsEnabled: true,
    });
    let name = "";
    session.on("Browser.downloadWillBegin", ({ suggestedFilename }) => {
      name = suggestedFilename;
    });
    const saved = new Promise((resolve) => {
      session.on("Browser.downloadProgress", ({ guid, state }) => state === "inProgress" || resolve(guid));
    });
    await this.page.click(selector);
    const bytes = readFileSync(`${folder}/${await saved}`);
    await session.detach();
    return { name, bytes };
  }

  /** The link that Share gives. */
  async link() {
    await this.page.click("#share");
    await this.page.waitForSelector("#sharing[open]");
    await this.page.keyboard.press("Escape");
    return this.text("#link");
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.$$eval(selector, (found) => found.map((it) => it.textContent ?? ""));
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** @param {string} selector */
  async value(selector) {
    const [value] = await this.values(selector);
    assert(value !== undefined, `the page has no ${selector}`);
    return value;
  }

  /** @param {string} selector */
  values(selector) {
    return this.page.$$eval(selector, (found) => found.map((it) => /** @type {HTMLInputElement} */ (it).value));
  }

  /**
   * The rows of the tables whose captions start with a text, each as its cells between bars.
   * @param {string} view
   * @param {string} caption
   */
  rows(view, caption) {
    return this.page.$$eval(
      `${view} table`,
      (tables, start) =>
        tables
          .filter((it) => it.caption?.textContent?.startsWith(start))
          .flatMap((it) => [...(it.tBodies[0]?.rows ?? [])])
          .map((row) => Array.from(row.cells, (cell) => cell.textContent).join("|")),
      caption,
    );
  }

  /** Fails unless both targets have a module, with no error anywhere. */
  async assertCompiled() {
    assert.equal(
      await this.text(".diagnostics li:not(.warning), .badge.error, #notice:not([hidden]), #connection"),
      "",
    );
    assert.equal((await this.texts(".download:enabled")).length, 2);
  }
}
